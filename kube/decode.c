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

static bool visit_as_typed(const struct decoder *decoder, kube_visit *visit, json_object *object)
{
    const char *group = text_or(decoder->ref->group, "");
    AUTO_FREE char *api_version =
        text_format("%s%s%s", group, group[0] != '\0' ? "/" : "", decoder->resource->version);

    doc_set_string(object, "apiVersion", api_version);
    doc_set_string(object, "kind", decoder->ref->kind);
    return visit(decoder->list->context, object);
}

static void note_version(const struct decoder *decoder, const char *version)
{
    if (decoder->resource_version != NULL) {
        text_truncate(decoder->resource_version, 0);
        text_append(decoder->resource_version, text_or(version, ""));
    }
}

static bool read_items(const struct decoder *decoder, const char *at, const char *end,
                       bool *goes_on)
{
    at = text_starts_with(at, "null") ? "[]" : at;
    if (*at != '[') {
        return false;
    }
    for (at = next_token(at + 1); *goes_on && *at != ']'; at = next_token(at)) {
        AUTO_JSON json_object *item = NULL;

        if (*at != '{' || !skim_parse_next(&at, end, decoder->list->shape, &item, decoder->err)) {
            return false;
        }
        *goes_on = visit_as_typed(decoder, decoder->list->visit, item);
    }
    return true;
}

char *decode_page(struct decoder *decoder, const struct text *body)
{
    const char *end = text_string(body) + body->size;
    AUTO_JSON json_object *head = NULL;
    bool goes_on = true;

    decoder->status = KUBE_FAILED;
    if (!skim_parse(body->data, body->size, SHAPE({"metadata", NULL}), &head, decoder->err)) {
        return NULL;
    }
    if (doc_object(head) == NULL ||
        !read_items(decoder, items_at(next_token(body->data), end), end, &goes_on)) {
        error_write(decoder->err, "the response is not a list of objects");
        return NULL;
    }
    decoder->status = KUBE_OK;
    const char *token = goes_on ? text_or(doc_string_at(head, "metadata", "continue"), NULL) : NULL;
    if (token == NULL) {
        note_version(decoder, doc_string_at(head, "metadata", "resourceVersion"));
    }
    return text_copy(token);
}

/* The caller's shape would cut the code out of an error. Always false. */
static bool read_error(struct decoder *decoder, const char *line, size_t size)
{
    AUTO_JSON json_object *event = NULL;

    skim_parse(line, size, SHAPE({"object", SHAPE({"code", NULL}, {"message", NULL})}), &event,
               decoder->err);
    decoder->status = doc_int_at(event, "object", "code") == 410 ? KUBE_GONE : KUBE_FAILED;
    return error_set(
        decoder->err, "%s",
        text_or(doc_string_at(event, "object", "message"), "an error with no message"));
}

bool decode_event(void *context, const char *line, size_t size)
{
    struct decoder *decoder = context;
    const struct kube_list *list = decoder->list;
    AUTO_JSON json_object *event = NULL;

    decoder->status = KUBE_FAILED;
    if (!skim_parse(line, size, SHAPE({"type", NULL}, {"object", list->shape}), &event,
                    decoder->err)) {
        return false;
    }
    const char *type = doc_string_at(event, "type");
    json_object *object = doc_object_at(event, "object");
    AUTO_FREE char *version = text_copy(doc_string_at(object, "metadata", "resourceVersion"));

    if (text_equal(type, "ERROR")) {
        return read_error(decoder, line, size);
    }
    if (text_is_empty(version)) {
        return error_set(decoder->err, "an event has no resourceVersion");
    }
    if (text_equal(type, "ADDED") || text_equal(type, "MODIFIED")) {
        visit_as_typed(decoder, list->visit, object);
    } else if (text_equal(type, "DELETED")) {
        visit_as_typed(decoder, list->visit_deleted, object);
    }
    note_version(decoder, version);
    decoder->status = KUBE_OK;
    return true;
}
