#include "audit/files/unquoted.h"

#include "base/json/pointer.h"

/* What a value should be. */
enum role {
    ROLE_POD_SPEC, /* or a part of one */
    ROLE_OWNER_SPEC,
    ROLE_STRING,       /* or null */
    ROLE_LABELS,       /* a map of those */
    ROLE_WANTED_LABEL, /* a string; rules pass over a selector that holds a null */
    ROLE_WANTED_LABELS,
    ROLE_TERMS, /* tolerations, taints, affinity or topology spread */
    ROLE_IMAGE,
};

static enum role role_of_field(const struct pod_field *field, enum role around)
{
    if (field == POD_NODE_SELECTOR) {
        return around == ROLE_OWNER_SPEC ? ROLE_WANTED_LABELS : ROLE_LABELS;
    }
    if (field == POD_IMAGE) {
        return ROLE_IMAGE;
    }
    return field != NULL && pod_field_is(field, FIELD_PLACEMENT) ? ROLE_TERMS : around;
}

static enum role role_in_terms(const char *key)
{
    static const char *const strings[] = {"key",    "operator",    "value",      "values",
                                          "effect", "topologyKey", "namespaces", NULL};

    if (text_matches_any(strings, key)) {
        return ROLE_STRING;
    }
    return text_equal(key, "matchLabels") ? ROLE_LABELS : ROLE_TERMS;
}

static enum role role_of_member(enum role of_map, const char *key)
{
    switch (of_map) {
    case ROLE_LABELS:
        return ROLE_STRING;
    case ROLE_WANTED_LABELS:
        return ROLE_WANTED_LABEL;
    case ROLE_TERMS:
        return role_in_terms(key);
    case ROLE_IMAGE:
        return text_equal(key, "tag") ? ROLE_STRING : ROLE_OWNER_SPEC;
    case ROLE_STRING:
        return ROLE_TERMS;
    default:
        break;
    }
    const struct pod_field *field = pod_field_named(key, NULL);
    bool is_string = field != NULL && field != POD_IMAGE && field->type == json_type_string;

    return is_string && text_equal(key, field->name) ? ROLE_STRING : role_of_field(field, of_map);
}

static bool is_collection(const json_object *value)
{
    return doc_object(value) != NULL || doc_array(value) != NULL;
}

static bool holds_collection(const json_object *map)
{
    DOC_EACH_MEMBER (member, map) {
        if (is_collection(member.value)) {
            return true;
        }
    }
    return false;
}

/* A chart leaves its keys null where it is empty. */
static bool is_label_selector(const json_object *map)
{
    return json_object_object_get_ex(map, "matchLabels", NULL) ||
           json_object_object_get_ex(map, "matchExpressions", NULL);
}

static bool find(const json_object *value, enum role role, struct text *pointer)
{
    if (!is_collection(value)) {
        return (role == ROLE_WANTED_LABEL || (role == ROLE_STRING && value != NULL)) &&
               !json_object_is_type(value, json_type_string);
    }
    /* Some owners have a label selector, or a struct of their own, under such a name. */
    if ((role == ROLE_LABELS || role == ROLE_WANTED_LABELS) &&
        (holds_collection(value) || is_label_selector(value))) {
        role = ROLE_TERMS;
    }
    DOC_EACH_MEMBER (member, value) {
        if (find(member.value, role_of_member(role, member.key), pointer)) {
            pointer_prepend_key(pointer, member.key);
            return true;
        }
    }
    DOC_EACH_ITEM (item, value) {
        if (find(item.value, role, pointer)) {
            pointer_prepend_index(pointer, item.index);
            return true;
        }
    }
    return false;
}

static bool check_at(const json_object *object, const char *start, enum role role,
                     struct text *pointer, struct error *err)
{
    AUTO_TEXT struct text rest = {0};

    if (!find(pointer_get(object, start), role, &rest)) {
        return true;
    }
    text_printf(pointer, "%s%s", start, text_string(&rest));
    const json_object *found = pointer_get(object, pointer->data);
    return error_set(err, "%.400s is %s, but must be a string; %s", pointer->data,
                     doc_type_name(found),
                     found != NULL ? "put it in quotes" : "give it a value, or remove it");
}

static bool check_metadata(const json_object *object, struct text *pointer, struct error *err)
{
    return check_at(object, "/metadata/name", ROLE_STRING, pointer, err) &&
           check_at(object, "/metadata/namespace", ROLE_STRING, pointer, err) &&
           check_at(object, "/metadata/labels", ROLE_LABELS, pointer, err);
}

bool unquoted_check_built_in(const json_object *object, struct text *pointer, struct error *err)
{
    const char *kind = doc_string_at(object, "kind");

    if (kind_of(object) != NULL) {
        return !kind_is(kind_of(object), KIND_WORKLOAD) ||
               (check_at(object, kind_path(kind_of(object), POD_SPEC_PATH).text, ROLE_POD_SPEC,
                         pointer, err) &&
                check_at(object, kind_path(kind_of(object), TEMPLATE_PATH "/metadata/labels").text,
                         ROLE_LABELS, pointer, err) &&
                check_at(object, "/spec/selector", ROLE_TERMS, pointer, err));
    }
    bool is_read =
        text_equal(doc_string_at(object, "apiVersion"), "v1") &&
        (text_equal(kind, "Node") || text_equal(kind, "Namespace") || text_equal(kind, "Pod"));
    return !is_read || (check_metadata(object, pointer, err) &&
                        check_at(object, "/spec/taints", ROLE_TERMS, pointer, err) &&
                        check_at(object, "/spec", ROLE_POD_SPEC, pointer, err));
}

bool unquoted_check_owner(const struct config *config, const json_object *owner,
                          struct text *pointer, struct error *err)
{
    PROFILES_EACH (profile, config, owner) {
        ARRAY_EACH (link, profile->links.items, profile->links.count) {
            if (!check_at(owner, link->from, role_of_field(link->to, ROLE_OWNER_SPEC), pointer,
                          err)) {
                return false;
            }
        }
    }
    return check_metadata(owner, pointer, err) &&
           check_at(owner, "/spec", ROLE_OWNER_SPEC, pointer, err);
}
