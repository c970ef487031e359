#include "kube/page.h"

#include <string.h>

/* Past the bracket that closes the one at `at`, in valid JSON. */
static const char *skip_collection(const char *at)
{
    size_t depth = 0;

    do {
        at += strcspn(at, "\"{}[]");
        if (*at == '"') {
            for (at += 1 + strcspn(at + 1, "\"\\"); *at == '\\';) {
                at += 2 + strcspn(at + 2, "\"\\");
            }
        } else {
            depth = *at == '{' || *at == '[' ? depth + 1 : depth - 1;
        }
        at++;
    } while (depth > 0);
    return at;
}

/* Past the list's opening bracket, or NULL if `items` is not a list. `kept` is what skim made of
 * the page: an object with no space between its members. */
static const char *find_items(const char *kept)
{
    static const char key[] = "{\"items\"";

    if (!text_starts_with(kept, key)) {
        return NULL;
    }
    const char *value = kept + strlen(key) + strspn(kept + strlen(key), ": \t\r\n");
    return *value == '[' ? value + 1 : text_starts_with(value, "null") ? "]" : NULL;
}

bool page_read(const struct text *body, const struct kube_list *list, const char *api_version,
               const char *kind, struct page *out, struct error *err)
{
    static const struct shape head_shape[] = {{"metadata", NULL}, {0}};
    static const struct shape everything[] = {{"*", NULL}, {0}};
    const struct shape items_shape[] = {{"items", list->shape != NULL ? list->shape : everything},
                                        {0}};
    AUTO_JSON json_object *head = NULL;
    AUTO_TEXT struct text kept = {0};
    bool stopped = false;

    if (!skim_parse(body->data, body->size, head_shape, &head, err) ||
        !skim(body->data, body->size, items_shape, &kept, NULL, err)) {
        return false;
    }
    const char *at = find_items(kept.data);
    for (; at != NULL && *at == '{' && !stopped; at += *at == ',') {
        AUTO_JSON json_object *item = NULL;
        const char *start = at;

        at = skip_collection(at);
        if (!doc_parse(start, (size_t)(at - start), &item, err)) {
            return false;
        }
        doc_set_string(item, "apiVersion", api_version);
        doc_set_string(item, "kind", kind);
        stopped = !list->visit(list->context, item);
    }
    if (at == NULL || (*at != ']' && !stopped)) {
        return error_set(err, "the response is not a list of objects");
    }
    *out = (struct page){doc_share(doc_at(head, "metadata")), stopped};
    return true;
}
