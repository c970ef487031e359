/* The input is a response of the API server, read both as a page of a list and as a watch. */
#include <stdlib.h>
#include <string.h>

#include "kube/decode.h"
#include "model/object.h"
#include "policy/fields.h"
#include "tests/fuzz/fuzz.h"

static const struct object_key daemon_sets = {.group = "apps", .kind = "DaemonSet"};
static const struct kube_resource resource = {.version = "v1", .plural = "daemonsets"};

static bool keep(void *context, json_object *object)
{
    fuzz_expect(text_equal(doc_string_at(object, "kind"), "DaemonSet") &&
                    text_equal(doc_string_at(object, "apiVersion"), "apps/v1"),
                "an object lacks its type");
    doc_append(context, doc_share(object));
    return true;
}

static void read_as_page(const struct text *body, const struct shape *shape)
{
    AUTO_JSON json_object *visited = doc_array_new();
    AUTO_JSON json_object *whole = NULL;
    struct kube_list list = {.shape = shape, .visit = keep, .context = visited};
    struct error err = {""};

    struct decoder decoder = {&list, &daemon_sets, &resource, .err = &err};

    free(decode_page(&decoder, body));
    if (decoder.status != KUBE_OK) {
        return;
    }
    fuzz_expect(doc_parse(body->data, body->size, &whole, &err), "not JSON: %s", err.message);
    /* Of two members named "items", decode_page takes the first and json-c the last. */
    const char *first = strstr(body->data, "\"items\"");
    if (first == NULL || strstr(first + 1, "\"items\"") != NULL ||
        strstr(body->data, "\\u00") != NULL) {
        return;
    }
    fuzz_expect(doc_count(visited) == doc_count(doc_at(whole, "items")), "items were lost");
    DOC_EACH_ITEM (item, doc_at(whole, "items")) {
        const json_object *seen = doc_item(visited, item.index);

        doc_set_string(item.value, "apiVersion", "apps/v1");
        doc_set_string(item.value, "kind", "DaemonSet");
        fuzz_expect(shape == NULL ? doc_equal(seen, item.value)
                                  : text_equal(object_name(seen), object_name(item.value)),
                    "item %zu differs", item.index);
    }
}

static void read_as_watch(const struct text *body, const struct shape *shape)
{
    AUTO_JSON json_object *visited = doc_array_new();
    AUTO_TEXT struct text version = {0};
    struct kube_list list = {.shape = shape, .visit = keep, keep, visited};
    struct error err = {""};
    struct decoder stream = {&list, &daemon_sets, &resource, &version, .err = &err};
    const char *end = body->data + body->size;

    for (const char *line = body->data; line < end && stream.status == KUBE_OK;) {
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        size_t size = (size_t)((newline != NULL ? newline : end) - line);
        bool going = decode_event(&stream, line, size);

        fuzz_expect(going == (stream.status == KUBE_OK), "a failure has no status");
        fuzz_expect(!going || version.size > 0, "there is no version to resume from");
        line += size + 1;
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    const struct shape *shapes[] = {
        NULL, fields_of_audit(fuzz_config()->fields, kind_find("apps", "DaemonSet"))};
    AUTO_TEXT struct text body = {0};

    text_append_bytes(&body, (const char *)data, size);
    for (size_t i = 0; i < ARRAY_LEN(shapes); i++) {
        read_as_page(&body, shapes[i]);
        read_as_watch(&body, shapes[i]);
    }
    return 0;
}
