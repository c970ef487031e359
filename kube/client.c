#include "kube/client.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/table.h"
#include "kube/auth/locate.h"
#include "kube/decode.h"
#include "kube/discovery.h"
#include "kube/url.h"

#define ACCEPT_METADATA \
    "application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1,application/json"

/* The API server's cache ignores a limit. A list that is longer than this is read in pages instead.
 */
#define CACHED_LIST_BYTES (2 * MIB)

enum {
    PAGE_ITEMS = 100,
    MOST_PAGES = 20000,
    WATCH_S = 300,
    DEFAULT_PAGE_TIMEOUT_MS = 60 * 1000
};

struct kube_client {
    struct settings settings;
    struct transport *transport;
    struct discovery *discovery;
    struct kube_gate gate;
};

enum target {
    TARGET_OBJECT,
    TARGET_COLLECTION,
    TARGET_LIST, /* a collection, or without a namespace those of all namespaces */
};

/* A request whose path has yet to be found, and what came of it. */
struct call {
    const struct object_key *ref;
    enum target target;
    const char *query;
    struct request request;
    struct kube_resource resource;
    struct response response;
};

#define AUTO_CALL AUTO(call_done)

static void call_done(struct call *call)
{
    response_done(&call->response);
}

bool kube_client_new(const struct kube_options *options, struct kube_client **out,
                     struct error *err)
{
    AUTO(kube_client_cleanup) struct kube_client *client = memory_new(sizeof *client);

    if (!settings_locate(options, &client->settings, err)) {
        return false;
    }
    if (client->settings.server == NULL) {
        *out = NULL;
        return true;
    }
    if (!transport_new(&client->settings, &client->transport, err)) {
        return false;
    }
    client->discovery = discovery_new(client->transport);
    *out = STEAL(client);
    return true;
}

void kube_client_free(struct kube_client *client)
{
    if (client != NULL) {
        discovery_free(client->discovery);
        transport_free(client->transport);
        settings_done(&client->settings);
        free(client);
    }
}

struct kube_client *kube_client_gated_new(const struct kube_client *client, struct kube_gate gate)
{
    struct kube_client *gated = memory_new(sizeof *gated);

    *gated = *client;
    gated->gate = gate;
    return gated;
}

void kube_client_cancel(struct kube_client *client)
{
    transport_cancel(client->transport);
}

const char *kube_client_namespace(const struct kube_client *client)
{
    return text_or(client->settings.namespace, "default");
}

const char *kube_client_context(const struct kube_client *client)
{
    return client->settings.context;
}

const char *kube_client_name(const struct kube_client *client)
{
    return text_or(client->settings.context, client->settings.server);
}

const char *kube_client_server(const struct kube_client *client)
{
    return client->settings.server;
}

enum kube_status kube_resolve(struct kube_client *client, const struct object_key *ref,
                              int64_t deadline_ms, struct kube_resource *out, struct error *err)
{
    return discovery_resolve(client->discovery, ref, deadline_ms, out, err);
}

enum kube_status kube_custom_kinds(struct kube_client *client, int64_t deadline_ms,
                                   json_object **out, struct error *err)
{
    return discovery_custom_kinds(client->discovery, deadline_ms, out, err);
}

static bool build_path(const struct call *call, struct text *path, struct error *err)
{
    const struct object_key *ref = call->ref;

    if (!url_append_group(path, ref->group, call->resource.version, err)) {
        return false;
    }
    if (call->resource.namespaced && (ref->namespace != NULL || call->target != TARGET_LIST)) {
        text_append(path, "/namespaces");
        if (!url_append_segment(path, "namespace", ref->namespace, err)) {
            return false;
        }
    }
    if (!url_append_segment(path, "resource", call->resource.plural, err) ||
        (call->target == TARGET_OBJECT && !url_append_segment(path, "name", ref->name, err))) {
        return false;
    }
    text_append(path, text_or(call->query, ""));
    return true;
}

static enum kube_status send_call(struct kube_client *client, struct call *call, struct error *err)
{
    /* A 404 that names no object means that discovery's answer is out of date. */
    for (int attempt = 0; attempt < 2; attempt++) {
        AUTO_TEXT struct text path = {0};
        struct request request = call->request;
        enum kube_status status =
            kube_resolve(client, call->ref, request.deadline_ms, &call->resource, err);

        if (status != KUBE_OK) {
            return status;
        }
        if (!build_path(call, &path, err)) {
            return KUBE_FAILED;
        }
        request.path = path.data;
        request.gate = client->gate;
        request.is_progress = true;
        status = transport_send(client->transport, &request, &call->response, err);
        if (status != KUBE_NOT_FOUND || call->response.names_object) {
            return status;
        }
        discovery_forget(client->discovery, call->ref);
    }
    error_prefix(err, "discovery lists %s, but they are not served", call->resource.plural);
    return KUBE_FAILED;
}

static enum kube_status fetch_object(struct kube_client *client, struct call *call,
                                     const struct shape *shape, json_object **out,
                                     struct error *err)
{
    AUTO_JSON json_object *object = NULL;
    const struct text *body = &call->response.body;
    enum kube_status status = send_call(client, call, err);

    if (status != KUBE_OK || out == NULL) {
        return status;
    }
    if (!skim_parse(body->data, body->size, shape, &object, err)) {
        error_prefix(err, "the API server's response");
        return KUBE_FAILED;
    }
    if (doc_object(object) == NULL) {
        error_write(err, "the API server's response is %s, not an object", doc_type_name(object));
        return KUBE_FAILED;
    }
    *out = STEAL(object);
    return KUBE_OK;
}

enum kube_status kube_get(struct kube_client *client, const struct object_key *ref,
                          const struct shape *shape, int64_t deadline_ms, json_object **out,
                          struct error *err)
{
    AUTO_CALL struct call call = {.ref = ref, .request = {.deadline_ms = deadline_ms}};

    return fetch_object(client, &call, shape, out, err);
}

static enum kube_status fetch_version(struct kube_client *client, struct call *call, char **out,
                                      struct error *err)
{
    AUTO_JSON json_object *object = NULL;

    call->request.accept = ACCEPT_METADATA;
    enum kube_status status = fetch_object(
        client, call, SHAPE({"metadata", SHAPE({"resourceVersion", NULL})}), &object, err);
    *out = text_copy(doc_string_at(object, "metadata", "resourceVersion"));
    return status;
}

enum kube_status kube_get_version(struct kube_client *client, const struct object_key *ref,
                                  int64_t deadline_ms, char **out, struct error *err)
{
    AUTO_CALL struct call call = {.ref = ref, .request = {.deadline_ms = deadline_ms}};

    return fetch_version(client, &call, out, err);
}

/* Where a list stands. */
struct paging {
    const struct kube_list *list;
    int limit;
    bool is_cached;
    const char *from;    /* the continue token, which `tokens` holds; or NULL */
    struct table tokens; /* all so far */
};

static void paging_done(struct paging *paging)
{
    table_done(&paging->tokens);
}

static enum kube_status fetch_page(struct kube_client *client, struct call *call,
                                   struct paging *paging, struct error *err)
{
    const struct kube_list *list = paging->list;

    for (;;) {
        AUTO_TEXT struct text query = {0};

        if (!paging->is_cached) {
            text_printf(&query, "?limit=%d", paging->limit);
        }
        url_append_query(&query, "fieldSelector", list->field_selector);
        url_append_query(&query, "labelSelector", list->label_selector);
        url_append_query(&query, "continue", paging->from);
        url_append_query(&query, "resourceVersion", paging->is_cached ? "0" : NULL);
        call->query = query.data;
        call->request.most_bytes = paging->is_cached ? CACHED_LIST_BYTES : 0;
        call->request.deadline_ms =
            list->deadline_ms > 0
                ? list->deadline_ms
                : clock_now_ms() +
                      (list->page_timeout_ms > 0 ? list->page_timeout_ms : DEFAULT_PAGE_TIMEOUT_MS);
        enum kube_status status = send_call(client, call, err);
        bool was_cached = paging->is_cached;
        call->query = NULL;
        paging->is_cached = false;
        if (!call->response.too_large || (paging->limit == 1 && !was_cached)) {
            return status;
        }
        if (!was_cached) {
            paging->limit = (paging->limit + 3) / 4;
        }
    }
}

static bool go_on_from(struct paging *paging, const char *token, struct error *err)
{
    if (table_has(&paging->tokens, token)) {
        return error_set(err,
                         "the API server repeats a continue token, so the list would never end");
    }
    paging->from = table_put(&paging->tokens, token, NULL);
    return table_count(&paging->tokens) < MOST_PAGES ||
           error_set(err, "the list has more than the limit of %d pages", MOST_PAGES);
}

/* The API server offers a token that goes on from the same object, as things are now. */
static bool recover_from_expiry(struct paging *paging, const struct text *body, struct error *err)
{
    AUTO_JSON json_object *status = doc_parse_printed(body->data);
    const char *token = doc_string_at(status, "metadata", "continue");

    return !text_is_empty(token) && go_on_from(paging, token, err);
}

enum kube_status kube_list(struct kube_client *client, const struct object_key *ref,
                           const struct kube_list *list, struct text *resource_version,
                           struct error *err)
{
    AUTO_CALL struct call call = {.ref = ref, .target = TARGET_LIST};
    AUTO(paging_done)
    struct paging paging = {list, list->page_items > 0 ? list->page_items : PAGE_ITEMS,
                            .is_cached = list->may_lag};

    if (list->metadata_only) {
        call.request.accept =
            "application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json";
    }
    for (;;) {
        enum kube_status status = fetch_page(client, &call, &paging, err);
        struct page page = {0};

        if (status == KUBE_GONE && resource_version == NULL &&
            recover_from_expiry(&paging, &call.response.body, err)) {
            continue;
        }
        if (status != KUBE_OK) {
            return status;
        }
        AUTO_FREE char *api_version =
            text_format("%s%s%s", text_or(ref->group, ""), text_is_empty(ref->group) ? "" : "/",
                        call.resource.version);
        bool is_read = page_read(&call.response.body, list, api_version, ref->kind, &page, err);
        AUTO_JSON json_object *metadata = page.metadata;
        const char *token = doc_string_at(metadata, "continue");

        if (is_read && (page.stopped || text_is_empty(token))) {
            if (resource_version != NULL) {
                text_truncate(resource_version, 0);
                text_append(resource_version,
                            text_or(doc_string_at(metadata, "resourceVersion"), ""));
            }
            return KUBE_OK;
        }
        if (!is_read || !go_on_from(&paging, token, err)) {
            error_prefix(err, "listing %s", call.resource.plural);
            return KUBE_FAILED;
        }
    }
}

enum kube_status kube_watch(struct kube_client *client, const struct object_key *ref,
                            const struct kube_watch *watch, struct text *resource_version,
                            struct error *err)
{
    AUTO_TEXT struct text query = {0};
    AUTO_CALL struct call call = {.ref = ref, .target = TARGET_LIST};
    struct stream stream = {.watch = watch,
                            .ref = ref,
                            .resource = &call.resource,
                            .resource_version = resource_version};
    int seconds = watch->seconds > 0 ? watch->seconds : WATCH_S;

    text_printf(&query, "?watch=true&allowWatchBookmarks=true&timeoutSeconds=%d", seconds);
    url_append_query(&query, "resourceVersion", resource_version->data);
    url_append_query(&query, "fieldSelector", watch->field_selector);
    url_append_query(&query, "labelSelector", watch->label_selector);
    call.query = query.data;
    call.request = (struct request){
        .accept = watch->metadata_only ? ACCEPT_METADATA : NULL,
        /* A connection that outlasts the server's own timeout is dead. */
        .deadline_ms = clock_now_ms() + (seconds + 30) * INT64_C(1000),
        .on_line = stream_read_line,
        .context = &stream,
    };
    enum kube_status status = send_call(client, &call, err);
    if (stream.status != KUBE_OK) {
        *err = stream.problem;
        return stream.status;
    }
    if (status == KUBE_OK) {
        discovery_confirm(client->discovery, ref);
    }
    return status;
}

static struct call write_call(const char *method, const struct object_key *ref,
                              const json_object *body, int64_t deadline_ms)
{
    return (struct call){
        .ref = ref,
        .query = "?fieldManager=holdfast",
        .request = {.method = method, .body = doc_print(body), .deadline_ms = deadline_ms},
    };
}

enum kube_status kube_create(struct kube_client *client, const struct object_key *ref,
                             const json_object *object, int64_t deadline_ms, json_object **out,
                             struct error *err)
{
    AUTO_CALL struct call call = write_call("POST", ref, object, deadline_ms);

    call.target = TARGET_COLLECTION;
    return fetch_object(client, &call, NULL, out, err);
}

enum kube_status kube_update(struct kube_client *client, const struct object_key *ref,
                             const json_object *object, int64_t deadline_ms, json_object **out,
                             struct error *err)
{
    AUTO_CALL struct call call = write_call("PUT", ref, object, deadline_ms);

    return fetch_object(client, &call, NULL, out, err);
}

enum kube_status kube_store(struct kube_client *client, const struct object_key *ref,
                            const json_object *object, int64_t deadline_ms, char **version,
                            struct error *err)
{
    bool is_new = doc_at(object, "metadata", "resourceVersion") == NULL;
    AUTO_CALL struct call call = write_call(is_new ? "POST" : "PUT", ref, object, deadline_ms);

    call.target = is_new ? TARGET_COLLECTION : TARGET_OBJECT;
    return fetch_version(client, &call, version, err);
}

enum kube_status kube_patch(struct kube_client *client, const struct object_key *ref,
                            enum kube_patch_type type, const json_object *patch,
                            int64_t deadline_ms, json_object **out, struct error *err)
{
    static const char *const content_types[] = {
        [KUBE_PATCH_JSON] = "application/json-patch+json",
        [KUBE_PATCH_MERGE] = "application/merge-patch+json",
        [KUBE_PATCH_STRATEGIC] = "application/strategic-merge-patch+json",
        [KUBE_PATCH_APPLY] = "application/apply-patch+yaml",
        [KUBE_PATCH_APPLY_FORCED] = "application/apply-patch+yaml",
    };
    AUTO_CALL struct call call = write_call("PATCH", ref, patch, deadline_ms);

    call.request.content_type = content_types[type];
    if (type == KUBE_PATCH_APPLY_FORCED) {
        call.query = "?fieldManager=holdfast&force=true";
    }
    return fetch_object(client, &call, NULL, out, err);
}

enum kube_status kube_delete(struct kube_client *client, const struct object_key *ref,
                             int64_t deadline_ms, struct error *err)
{
    AUTO_CALL struct call call = {.ref = ref,
                                  .request = {.method = "DELETE", .deadline_ms = deadline_ms}};

    return send_call(client, &call, err);
}
