/* The other objects that verdicts read. It answers their lookups, notes who read what, and queues
 * those readers when that changes. For one thread. */
#pragma once

#include "base/phrasebook.h"
#include "controller/cache.h"
#include "controller/node_readers.h"
#include "kube/cluster_watch.h"
#include "state/state.h"

#define REQUEST_TIMEOUT_MS 10000

/* The most text that is kept of ConfigMaps, Secrets and the owners that the cache has no room for,
 * so that many readers cost one read. */
#define SOURCES_COPY_LIMIT (8 * MIB)

/* Set the first four, and leave the rest zero. */
struct sources {
    struct kube_client *client;
    struct cache *cache;
    struct cluster_watch *watch;
    const struct state *state;
    struct readers readers;
    struct table copies; /* oldest first */
    struct phrasebook copy_phrases;
    size_t copied_bytes;
    struct node_readers node_readers;
    struct lookup_memo schemas;
    int64_t schemas_expire_ms; /* 0 unless one could not be read */
    struct table operated;     /* the text of what was found for LOOKUP_OPERATED */
    struct lookup_key operators_key;
    json_object *operators;     /* their Deployments by key, or NULL until they are asked for */
    json_object *operator_list; /* the same as it is handed out, or NULL since they changed */
};

void sources_done(struct sources *sources);

/* False for the groups whose owners are read one at a time. */
bool sources_watch_owners_of(const char *group);

/* One verdict's lookups. Set the first two, and leave the rest zero. */
struct reading {
    struct sources *sources;
    int64_t subject_changed_us;
    struct table keys;
    char *forbidden_kind; /* the key of a kind of owner that may not be read, or NULL */
    bool has_selected_nodes;
    bool is_early; /* a kind has yet to be listed, and the reader is queued once it is */
    bool failed;   /* a live read did, and no watch will say when it would work */
};

void reading_done(struct reading *reading);

/* A lookup, whose context is a struct reading. */
enum lookup_status reading_get(void *context, const struct lookup_key *key, json_object **out,
                               struct error *why);

/* A node_source's function, with the same context. */
struct nodes *reading_nodes(void *context);

/* A subject's select_nodes, with the same context. */
struct node_selection reading_select_nodes(void *context, const json_object *pod_spec);

/* Their words may count nodes, so any change of those then matters. */
void reading_note_findings(struct reading *reading);

/* From now on the reader is queued when one of these keys changes, and no other. */
void sources_subscribe(struct sources *sources, const char *reader, const struct table *keys);

/* Call for each key that the cache reports. */
void sources_note_change(struct sources *sources, const char *key, struct queue *queue,
                         int64_t now_ms);
