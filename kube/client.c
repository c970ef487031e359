#include "kube/client.h"

#include "base/json/skim.h"
#include "kube/connection.h"
#include "kube/decode.h"
#include "kube/url.h"

#define AS_METADATA(kind) "application/json;as=" kind ";g=meta.k8s.io;v=v1,application/json"
#define AS_MANAGER "?fieldManager=holdfast"

/* The API server's cache ignores a limit, so a longer list than this is read in pages instead. */
#define CACHED_LIST_BYTES (2 * MIB)

enum {
    PAGE_ITEMS = 100,
    MOST_PAGES = 20000,
    WATCH_S = 300,
    DEFAULT_PAGE_TIMEOUT_MS = 60 * 1000
};

enum target {
    TARGET_OBJECT,
    TARGET_COLLECTION,
    TARGET_LIST, /* a collection, or without a namespace those of all namespaces */
};

static const struct verb {
    const char *method;
    enum target target;
    const char *query;
    const char *content_type;
} verbs[] = {
    [KUBE_GET] = {NULL, TARGET_OBJECT, "", NULL},
    [KUBE_CREATE] = {"POST", TARGET_COLLECTION, AS_MANAGER, NULL},
    [KUBE_UPDATE] = {"PUT", TARGET_OBJECT, AS_MANAGER, NULL},
    [KUBE_DELETE] = {"DELETE", TARGET_OBJECT, "", NULL},
    [KUBE_PATCH_JSON] = {"PATCH", TARGET_OBJECT, AS_MANAGER, "application/json-patch+json"},
    [KUBE_PATCH_MERGE] = {"PATCH", TARGET_OBJECT, AS_MANAGER, "application/merge-patch+json"},
    [KUBE_PATCH_STRATEGIC] = {"PATCH", TARGET_OBJECT, AS_MANAGER,
                              "application/strategic-merge-patch+json"},
    [KUBE_APPLY] = {"PATCH", TARGET_OBJECT, AS_MANAGER, "application/apply-patch+yaml"},
    [KUBE_APPLY_FORCED] = {"PATCH", TARGET_OBJECT, AS_MANAGER "&force=true",
                           "application/apply-patch+yaml"},
};

/* A request whose path has yet to be found, and what came of it. */
struct call {
    struct kube_client *client;
    const struct object_key *ref;
    enum target target;
    struct request request;
    struct kube_resource resource;
    struct response response;
};

#define AUTO_CALL AUTO(call_done)

static void call_done(struct call *call)
{
    response_done(&call->response);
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
    return url_append_segment(path, "resource", call->resource.plural, err) &&
           (call->target != TARGET_OBJECT || url_append_segment(path, "name", ref->name, err));
}

static enum kube_status send_call(struct call *call, const char *query, struct error *err)
{
    /* A 404 that names no object means that discovery's answer is out of date. */
    for (int attempt = 0; attempt < 2; attempt++) {
        AUTO_TEXT struct text path = {0};
        struct request request = call->request;
        enum kube_status status =
            kube_resolve(call->client, call->ref, request.deadline_ms, &call->resource, err);

        if (status != KUBE_OK) {
            return status;
        }
        if (!build_path(call, &path, err)) {
            return KUBE_FAILED;
        }
        text_append(&path, query);
        request.path = path.data;
        request.gate = call->client->gate;
        request.is_progress = true;
        status = transport_send(call->client->transport, &request, &call->response, err);
        if (status != KUBE_NOT_FOUND || call->response.names_object) {
            return status;
        }
        discovery_remember(call->client, call->ref, NULL);
    }
    error_prefix(err, "discovery lists %s, but they are not served", call->resource.plural);
    return KUBE_FAILED;
}

static const struct shape version_shape[] = {{"metadata", SHAPE({"resourceVersion", NULL})}, {0}};

static enum kube_status send_for_object(struct kube_client *client, const struct verb *verb,
                                        const struct object_key *ref, const json_object *body,
                                        const struct shape *shape, int64_t deadline_ms,
                                        json_object **out, struct error *err)
{
    AUTO_JSON json_object *object = NULL;
    AUTO_CALL struct call call = {
        client, ref, verb->target,
        .request = {verb->method,
                    .accept = shape == version_shape ? AS_METADATA("PartialObjectMetadata") : NULL,
                    verb->content_type, body != NULL ? doc_print(body) : NULL, deadline_ms}};
    enum kube_status status = send_call(&call, verb->query, err);

    if (status != KUBE_OK || out == NULL) {
        return status;
    }
    if (!skim_parse(call.response.body.data, call.response.body.size, shape, &object, err)) {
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
    return send_for_object(client, &verbs[KUBE_GET], ref, NULL, shape, deadline_ms, out, err);
}

enum kube_status kube_send(struct kube_client *client, enum kube_verb verb,
                           const struct object_key *ref, const json_object *body,
                           int64_t deadline_ms, json_object **out, struct error *err)
{
    return send_for_object(client, &verbs[verb], ref, body, NULL, deadline_ms, out, err);
}

enum kube_status kube_send_for_version(struct kube_client *client, enum kube_verb verb,
                                       const struct object_key *ref, const json_object *body,
                                       char **out, struct error *err)
{
    AUTO_JSON json_object *object = NULL;
    enum kube_status status = send_for_object(client, &verbs[verb], ref, body, version_shape,
                                              kube_deadline_ms(), &object, err);

    *out = text_copy(doc_string_at(object, "metadata", "resourceVersion"));
    return status;
}

/* Lowers the limit for as long as the page is too large. */
static enum kube_status fetch_page(struct call *call, const struct kube_list *list, int *limit,
                                   bool is_cached, const char *token, struct error *err)
{
    AUTO_TEXT struct text query = {0};
    int64_t timeout_ms =
        list->page_timeout_ms > 0 ? list->page_timeout_ms : DEFAULT_PAGE_TIMEOUT_MS;

    if (!is_cached) {
        text_printf(&query, "?limit=%d", *limit);
    }
    url_append_query(&query, "fieldSelector", list->field_selector);
    url_append_query(&query, "labelSelector", list->label_selector);
    url_append_query(&query, "continue", token);
    url_append_query(&query, "resourceVersion", is_cached ? "0" : NULL);
    call->request = (struct request){
        .accept = list->metadata_only ? AS_METADATA("PartialObjectMetadataList") : NULL,
        .deadline_ms = list->deadline_ms > 0 ? list->deadline_ms : clock_now_ms() + timeout_ms,
        .most_bytes = is_cached ? CACHED_LIST_BYTES : 0};
    enum kube_status status = send_call(call, query.data, err);
    if (!call->response.too_large || (*limit == 1 && !is_cached)) {
        return status;
    }
    *limit = is_cached ? *limit : (*limit + 3) / 4;
    return fetch_page(call, list, limit, false, token, err);
}

/* After a page has expired, the API server offers one that goes on from the same object. */
static char *offered_token_new(const struct text *body)
{
    AUTO_JSON json_object *status = skim_tree_new(body->data);

    return text_copy(text_or(doc_string_at(status, "metadata", "continue"), NULL));
}

static bool will_end(const struct table *tokens, const char *next, struct error *err)
{
    if (table_has(tokens, next)) {
        return error_set(err,
                         "the API server repeats a continue token, so the list would never end");
    }
    return table_count(tokens) + 1 < MOST_PAGES ||
           error_set(err, "the list has more than the limit of %d pages", MOST_PAGES);
}

enum kube_status kube_list(struct kube_client *client, const struct object_key *ref,
                           const struct kube_list *list, struct text *resource_version,
                           struct error *err)
{
    AUTO_CALL struct call call = {client, ref, .target = TARGET_LIST};
    AUTO(table_done) struct table tokens = {0};
    struct decoder decoder = {list, ref, &call.resource, resource_version, .err = err};
    int limit = list->page_items > 0 ? list->page_items : PAGE_ITEMS;

    for (const char *token = NULL;;) {
        enum kube_status status =
            fetch_page(&call, list, &limit, list->may_lag && token == NULL, token, err);
        AUTO_FREE char *next = NULL;

        if (status == KUBE_OK) {
            next = decode_page(&decoder, &call.response.body);
        } else if (status == KUBE_GONE && resource_version == NULL) {
            next = offered_token_new(&call.response.body);
        }
        if (decoder.status != KUBE_OK || (next != NULL && !will_end(&tokens, next, err))) {
            error_prefix(err, "listing %s", call.resource.plural);
            return KUBE_FAILED;
        }
        if (next == NULL) {
            return status;
        }
        token = table_put(&tokens, next, NULL);
    }
}

enum kube_status kube_watch(struct kube_client *client, const struct object_key *ref,
                            const struct kube_list *list, struct text *resource_version,
                            struct error *err)
{
    AUTO_TEXT struct text query = {0};
    AUTO_CALL struct call call = {client, ref, .target = TARGET_LIST};
    struct error problem;
    struct decoder decoder = {list, ref, &call.resource, resource_version, .err = &problem};
    int seconds = list->watch_seconds > 0 ? list->watch_seconds : WATCH_S;

    text_printf(&query, "?watch=true&allowWatchBookmarks=true&timeoutSeconds=%d", seconds);
    url_append_query(&query, "resourceVersion", resource_version->data);
    url_append_query(&query, "fieldSelector", list->field_selector);
    url_append_query(&query, "labelSelector", list->label_selector);
    call.request = (struct request){
        .accept = list->metadata_only ? AS_METADATA("PartialObjectMetadata") : NULL,
        /* A connection that outlasts the server's own timeout is dead. */
        .deadline_ms = clock_now_ms() + (seconds + 30) * INT64_C(1000),
        .on_line = decode_event,
        .context = &decoder,
    };
    enum kube_status status = send_call(&call, query.data, err);
    if (decoder.status != KUBE_OK) {
        error_write(err, "watching %s: %s", call.resource.plural, problem.message);
        return decoder.status;
    }
    /* Discovery's answer has just been seen to hold, so it need not be asked for again yet. */
    if (status == KUBE_OK) {
        discovery_remember(client, ref, &call.resource);
    }
    return status;
}
