#include "kube/decode.h"

#include <string.h>

/* Past space and punctuation, which valid text has only where they belong. */
static const char *next_token(const char *at)
{
    return at + strspn(at, ",: \t\r\n");
}

/* Where the value of "items" starts in a valid object, or "". */
static const char *items_at(const char *object, const char *end)
{
    const char *at = next_token(object + 1);
    struct error ignored;

    for (bool is_key = true; *at != '}'; is_key = !is_key) {
        AUTO_JSON json_object *token = NULL;

        skim_parse_next(&at, end, is_key ? NULL : skim_drop, &token, &ignored);
        at = next_token(at);
        if (text_equal(doc_string(token), "items")) {
            return at;
        }
    }
    return "";
}

bool page_read(const struct text *body, const struct kube_list *list, const char *api_version,
               const char *kind, struct page *out, struct error *err)
{
    const char *end = text_string(body) + body->size;
    AUTO_JSON json_object *head = NULL;
    bool stopped = false;

    if (!skim_parse(body->data, body->size, SHAPE({"metadata", NULL}), &head, err)) {
        return false;
    }
    const char *at = doc_object(head) != NULL ? items_at(next_token(body->data), end) : "";
    at = text_starts_with(at, "null") ? "[]" : at;
    if (*at != '[') {
        return error_set(err, "the response is not a list of objects");
    }
    for (at = next_token(at + 1); !stopped && *at != ']'; at = next_token(at)) {
        AUTO_JSON json_object *item = NULL;

        if (*at != '{' || !skim_parse_next(&at, end, list->shape, &item, err)) {
            return error_set(err, "the response is not a list of objects");
        }
        doc_set_string(item, "apiVersion", api_version);
        doc_set_string(item, "kind", kind);
        stopped = !list->visit(list->context, item);
    }
    *out = (struct page){doc_share(doc_at(head, "metadata")), stopped};
    return true;
}

static bool fail(struct stream *stream, enum kube_status status)
{
    stream->status = status;
    return error_wrap(&stream->problem, "watching %s", stream->resource->plural);
}

/* The caller's shape would cut the code out of an error. */
static bool read_error(struct stream *stream, const char *line, size_t size)
{
    AUTO_JSON json_object *event = NULL;

    skim_parse(line, size, SHAPE({"object", SHAPE({"code", NULL}, {"message", NULL})}), &event,
               &stream->problem);
    error_write(&stream->problem, "%s",
                text_or(doc_string_at(event, "object", "message"), "an error with no message"));
    return fail(stream, doc_int_at(event, "object", "code") == 410 ? KUBE_GONE : KUBE_FAILED);
}

bool stream_read_line(void *context, const char *line, size_t size)
{
    struct stream *stream = context;
    AUTO_JSON json_object *event = NULL;

    if (!skim_parse(line, size, SHAPE({"type", NULL}, {"object", stream->watch->shape}), &event,
                    &stream->problem)) {
        return fail(stream, KUBE_FAILED);
    }
    const char *type = doc_string_at(event, "type");
    json_object *object = doc_object_at(event, "object");
    AUTO_FREE char *version = text_copy(doc_string_at(object, "metadata", "resourceVersion"));
    bool deleted = text_equal(type, "DELETED");

    if (text_equal(type, "ERROR")) {
        return read_error(stream, line, size);
    }
    if (text_is_empty(version)) {
        error_write(&stream->problem, "an event has no resourceVersion");
        return fail(stream, KUBE_FAILED);
    }
    if (deleted || text_equal(type, "ADDED") || text_equal(type, "MODIFIED")) {
        const char *group = text_or(stream->ref->group, "");
        AUTO_FREE char *api_version =
            text_format("%s%s%s", group, group[0] != '\0' ? "/" : "", stream->resource->version);

        doc_set_string(object, "apiVersion", api_version);
        doc_set_string(object, "kind", stream->ref->kind);
        stream->watch->changed(stream->watch->context, object, deleted);
    }
    text_truncate(stream->resource_version, 0);
    text_append(stream->resource_version, version);
    return true;
}
