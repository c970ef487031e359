/* Reads and writes objects. Any number of threads may share a client. Calls block, never past
 * their deadline, which is a value of clock_now_ms(). */
#pragma once

#include "base/clock.h"
#include "base/text.h"
#include "kube/discovery.h"

/* For requests that nobody is waiting for. */
#define KUBE_TIMEOUT_MS 10000

static inline int64_t kube_deadline_ms(void)
{
    return clock_now_ms() + KUBE_TIMEOUT_MS;
}

/* Reads an object live, cut down to the shape unless that is NULL. */
enum kube_status kube_get(struct kube_client *client, const struct object_key *ref,
                          const struct shape *shape, int64_t deadline_ms, json_object **out,
                          struct error *err);

/* Pages through a collection. `resource_version`, unless NULL, gets the version to watch from. A
 * watch can follow only a list of one moment, so then a page that has expired gives KUBE_GONE. */
enum kube_status kube_list(struct kube_client *client, const struct object_key *ref,
                           const struct kube_list *list, struct text *resource_version,
                           struct error *err);

/* Reports changes after `resource_version`, and keeps that up to date, bookmarks included. KUBE_OK
 * means that the watch ran its time; after KUBE_GONE only a new list can catch up. */
enum kube_status kube_watch(struct kube_client *client, const struct object_key *ref,
                            const struct kube_list *list, struct text *resource_version,
                            struct error *err);

enum kube_verb {
    KUBE_GET,
    KUBE_CREATE, /* the object holds its name; the ref's is ignored */
    KUBE_UPDATE,
    KUBE_DELETE,
    KUBE_PATCH_JSON,
    KUBE_PATCH_MERGE,
    KUBE_PATCH_STRATEGIC,
    KUBE_APPLY, /* server-side, and not forced; creates an object that is missing */
    KUBE_APPLY_FORCED,
};

/* Writes as the field manager "holdfast". A body that sets metadata.resourceVersion is conditional
 * on it. `out`, unless NULL, gets the object as it was stored. After KUBE_FAILED the write may or
 * may not have happened. */
enum kube_status kube_send(struct kube_client *client, enum kube_verb verb,
                           const struct object_key *ref, const json_object *body,
                           int64_t deadline_ms, json_object **out, struct error *err);

/* The same for a large object, within KUBE_TIMEOUT_MS: only its resourceVersion comes back, which
 * the caller frees. */
enum kube_status kube_send_for_version(struct kube_client *client, enum kube_verb verb,
                                       const struct object_key *ref, const json_object *body,
                                       char **out, struct error *err);
