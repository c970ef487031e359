#include "policy/index.h"

#include <string.h>

static void append_term(struct text *out, char *owned_term)
{
    AUTO_FREE char *term = owned_term;

    /* An RBAC name may hold anything. */
    if (strchr(term, '\n') == NULL) {
        text_append(out, term);
        text_append(out, "\n");
    }
}

/* `typed` is the owner, or a reference to it. */
static char *owned_term_new(const json_object *typed, const char *name, const char *namespace)
{
    return text_format(
        "owned/%s/%s/%s/%s", api_version_split(doc_string_at(typed, "apiVersion")).group,
        text_or(doc_string_at(typed, "kind"), ""), text_or(namespace, ""), text_or(name, ""));
}

char *index_pods_term_new(const char *namespace)
{
    return text_format("pods/%s", text_or(namespace, ""));
}

void index_append_terms(const json_object *object, struct text *out)
{
    const struct kind *kind = kind_of(object);
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    const json_object *owner = object_controller(object);
    const char *namespace = object_namespace(object);

    if (owner != NULL &&
        (kind != NULL ? kind_is(kind, KIND_WORKLOAD) : api_group_is_custom(api.group))) {
        /* A reference does not say whether its owner has a namespace. */
        append_term(out, owned_term_new(owner, doc_string_at(owner, "name"), NULL));
        if (namespace != NULL) {
            append_term(out, owned_term_new(owner, doc_string_at(owner, "name"), namespace));
        }
    }
    if (api.group[0] == '\0' && text_equal(doc_string_at(object, "kind"), "Pod")) {
        append_term(out, index_pods_term_new(namespace));
    }
}

struct lookup_key index_key(const char *term)
{
    return (struct lookup_key){LOOKUP_OWN_GROUP, .kind = "Index", .name = term,
                               .topic = LOOKUP_INDEX};
}

static json_object *find_new(const struct lookup *lookup, char *owned_term, unsigned traits,
                             size_t most)
{
    AUTO_FREE char *term = owned_term;
    struct lookup_key key = index_key(term);
    json_object *found = NULL;
    struct error ignored;

    key.kinds = traits;
    key.most = most;
    return lookup_get(lookup, &key, &found, &ignored) == LOOKUP_FOUND ? found : NULL;
}

json_object *index_owned_new(const struct lookup *lookup, const json_object *owner,
                             const char *namespace, size_t most)
{
    return find_new(lookup, owned_term_new(owner, object_name(owner), namespace),
                    KIND_WORKLOAD | KIND_OWNER, most);
}
