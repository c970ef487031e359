/* Watches each kind of owner that a live read has found, and keeps copies. A copy may be a moment
 * old, so its reader must judge whether that could do harm. Any thread may call these. */
#pragma once

#include "kube/client.h"
#include "model/lookup.h"

struct owner_watch;

/* Both are borrowed. The shape must keep an owner's metadata, and be that of the live reads. */
struct owner_watch *owner_watch_new(struct kube_client *client, const struct shape *shape);

/* Call owner_watch_stop, then kube_client_cancel, and then owner_watch_free. Both take NULL. */
void owner_watch_stop(struct owner_watch *watch);
void owner_watch_free(struct owner_watch *watch);

/* The context of the two lookups below. */
struct owner_lookup {
    struct owner_watch *watch;
    struct lookup otherwise;
    bool gave_a_copy;
};

/* Answers a key of the topic LOOKUP_OWNER from a copy, unless its watch is broken or known to be
 * behind. Asks `otherwise` for all else. Never waits. */
enum lookup_status owner_lookup_copy(void *context, const struct lookup_key *key, json_object **out,
                                     struct error *why);

/* Asks `otherwise`, which reads live. From the answer the watch learns what to watch and to keep,
 * and whether it is behind. */
enum lookup_status owner_lookup_live(void *context, const struct lookup_key *key, json_object **out,
                                     struct error *why);

void owner_watch_write_metrics(struct owner_watch *watch, struct text *out);
