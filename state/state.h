/* What the controller must remember across restarts, in ConfigMaps of its namespace. For one
 * thread. Two controllers may overlap: where both change a key, the first to be stored wins.
 *
 * Format: each ConfigMap has the annotation holdfast.dev/state-format: "1". Its entry `records` has
 * a line for each key: the key, a tab, and JSON (state/record.h). A key's ConfigMap is the first
 * eight bytes of its SHA-256, big-endian, modulo 64. The keys are group/kind/namespace/name for an
 * object, holdfast.dev/Links/GROUP/KIND for a kind of owner, and rollout, rollout-1 and so on. */
#pragma once

#include "base/table.h"
#include "kube/client.h"

#define STATE_SHARDS 64
#define STATE_LABEL "holdfast.dev/state"

struct state_shard {
    struct table texts;   /* to a struct abridged each */
    struct table unsaved; /* each key that has changed here, to its text as stored or "" */
    char *resource_version;
    bool must_read;
    bool must_write;
};

struct state {
    struct kube_client *client;
    const char *namespace;
    const char *name; /* the ConfigMaps are NAME-state-NN, and a ConfigMap NAME owns them */
    char *owner_uid;
    struct state_shard shards[STATE_SHARDS];
    struct table phrasebooks; /* by kind, since the records of one resemble each other */
    char **lent;
    struct table superseded; /* keys that lost a change, or their text, to another writer */
};

/* A state that is {0}, as after state_done, has no records. */
void state_init(struct state *state, struct kube_client *client, const char *namespace,
                const char *name);
void state_done(struct state *state);

/* Fails on a format that it does not know, so that it never overwrites a later release's. */
bool state_load(struct state *state, struct error *err);

/* Lends the text until the next call. NULL if there is none. */
const char *state_get(const struct state *state, const char *key);

/* In memory, until state_sync. NULL removes it. False if its text is no longer `expected`. */
bool state_put(struct state *state, const char *key, const char *expected, const char *text);

/* The same, and stored at once: this is how controllers agree on who acts. After any other result
 * than KUBE_OK the change is dropped. */
enum kube_status state_commit(struct state *state, const char *key, const char *expected,
                              const char *text, struct error *err);

/* Takes in whatever another writer has stored in the key's ConfigMap. */
bool state_refresh(struct state *state, const char *key, struct error *err);

/* Call for each change that store/changes.h reports. */
void state_note_change(struct state *state, const struct object_key *key, const char *version);

/* Reads what others have changed, and writes what has changed here. Losing a race is no failure,
 * but leaves work for another call. */
bool state_sync(struct state *state, struct error *err);
bool state_is_synced(const struct state *state);

/* Adds the keys of a collection's records to the set; with NULL, those of all owners. */
void state_list(const struct state *state, const struct object_key *collection, struct table *keys);
