#include "kube/decode.h"

#include <string.h>

bool page_read(const struct text *body, const struct kube_list *list, const char *api_version,
               const char *kind, struct page *out, struct error *err)
{
    struct skim_span members[] = {{.key = "metadata"}, {.key = "items"}, {0}};
    const struct skim_span *head = &members[0];
    const struct skim_span *items = &members[1];
    bool stopped = false;

    if (!skim_locate(body->data, body->size, members, err)) {
        return false;
    }
    const char *at = text_starts_with(items->start, "null") ? "[]" : text_or(items->start, "");
    if (*at != '[') {
        return error_set(err, "the response is not a list of objects");
    }
    for (at++; !stopped && *(at += strspn(at, ", \t\r\n")) != ']';) {
        AUTO_JSON json_object *item = NULL;

        if (*at != '{') {
            return error_set(err, "the response is not a list of objects");
        }
        if (!skim_parse_next(&at, items->start + items->size, list->shape, &item, err)) {
            return false;
        }
        doc_set_string(item, "apiVersion", api_version);
        doc_set_string(item, "kind", kind);
        stopped = !list->visit(list->context, item);
    }
    *out = (struct page){.stopped = stopped};
    return head->start == NULL || doc_parse(head->start, head->size, &out->metadata, err);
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
