/* A client for the Kubernetes API. Any number of threads may share one. Calls block, never past
 * their deadline, which is a value of clock_now_ms(). */
#pragma once

#include "kube/api.h"

struct kube_client;

/* Reads the settings, and contacts nothing. If attended, an exec plugin runs now, so that
 * no request's deadline hurries a person. Succeeds with *out NULL when no cluster is configured
 * anywhere; settings that are present but broken are an error. */
bool kube_client_new(const struct kube_options *options, struct kube_client **out,
                     struct error *err);
void kube_client_free(struct kube_client *client);
DEFINE_CLEANUP(kube_client)

/* The same client, whose requests for objects also pass the gate. It borrows the original, and is
 * released with free(). */
struct kube_client *kube_client_gated_new(const struct kube_client *client, struct kube_gate gate);

/* Makes every call fail within about a second, so that threads can be joined. */
void kube_client_cancel(struct kube_client *client);

/* The API server's URL, for messages. */
const char *kube_client_server(const struct kube_client *client);

/* Its kubeconfig context. In a pod there is none, and its name is then the URL. */
const char *kube_client_context(const struct kube_client *client);
const char *kube_client_namespace(const struct kube_client *client); /* of that context */
const char *kube_client_name(const struct kube_client *client);

/* Finds a kind through discovery. Found kinds are cached; others are asked for again. */
enum kube_status kube_resolve(struct kube_client *client, const struct object_key *ref,
                              int64_t deadline_ms, struct kube_resource *out, struct error *err);

/* In one request, a map from the key of each custom kind that can be watched to its preferred
 * version. An API server with no aggregated discovery gives only groups, with an empty kind. */
enum kube_status kube_custom_kinds(struct kube_client *client, int64_t deadline_ms,
                                   json_object **out, struct error *err);

/* Reads an object live, cut down to the shape unless that is NULL. */
enum kube_status kube_get(struct kube_client *client, const struct object_key *ref,
                          const struct shape *shape, int64_t deadline_ms, json_object **out,
                          struct error *err);

/* Reads only an object's resourceVersion, which the caller frees. */
enum kube_status kube_get_version(struct kube_client *client, const struct object_key *ref,
                                  int64_t deadline_ms, char **out, struct error *err);

/* Pages through a collection. `resource_version`, unless NULL, gets the version to watch from. A
 * watch can follow only a list of one moment, so then a page that has expired gives KUBE_GONE. */
enum kube_status kube_list(struct kube_client *client, const struct object_key *ref,
                           const struct kube_list *list, struct text *resource_version,
                           struct error *err);

/* Reports changes after `resource_version`, and keeps that up to date, bookmarks included. KUBE_OK
 * means that the watch ran its time; after KUBE_GONE only a new list can catch up. */
enum kube_status kube_watch(struct kube_client *client, const struct object_key *ref,
                            const struct kube_watch *watch, struct text *resource_version,
                            struct error *err);

/* Writes, as the field manager "holdfast". `out`, unless NULL, gets the object as it was stored.
 * After KUBE_FAILED the write may or may not have happened. */

/* The object holds its name; the ref's is ignored. */
enum kube_status kube_create(struct kube_client *client, const struct object_key *ref,
                             const json_object *object, int64_t deadline_ms, json_object **out,
                             struct error *err);

/* Conditional on the object's metadata.resourceVersion. */
enum kube_status kube_update(struct kube_client *client, const struct object_key *ref,
                             const json_object *object, int64_t deadline_ms, json_object **out,
                             struct error *err);

/* kube_update, or for an object with no resourceVersion kube_create. For a large object: only its
 * new version comes back, which the caller frees. */
enum kube_status kube_store(struct kube_client *client, const struct object_key *ref,
                            const json_object *object, int64_t deadline_ms, char **version,
                            struct error *err);

enum kube_patch_type {
    KUBE_PATCH_JSON,
    KUBE_PATCH_MERGE,
    KUBE_PATCH_STRATEGIC,
    KUBE_PATCH_APPLY, /* server-side apply, not forced; creates an object that is missing */
    KUBE_PATCH_APPLY_FORCED,
};

/* A patch of any type that sets metadata.resourceVersion is conditional on it. */
enum kube_status kube_patch(struct kube_client *client, const struct object_key *ref,
                            enum kube_patch_type type, const json_object *patch,
                            int64_t deadline_ms, json_object **out, struct error *err);

enum kube_status kube_delete(struct kube_client *client, const struct object_key *ref,
                             int64_t deadline_ms, struct error *err);
