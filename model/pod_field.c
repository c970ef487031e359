#include "model/pod_field.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "model/image.h"
#include "model/quantity.h"
#include "model/unordered.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

const char *const pod_field_names[] = {
    "nodeSelector",      "tolerations", "affinity",  "topologySpreadConstraints",
    "priorityClassName", "image",       "resources", NULL};

static const char *const affinity_keys[] = {"nodeAffinity", "podAffinity", "podAntiAffinity", NULL};

const char *pod_field_type_name(enum pod_field field)
{
    static const char *const names[POD_FIELD_COUNT] = {
        "a map of strings",
        "a list of tolerations",
        "an affinity",
        "a list of topology spread constraints",
        "the name of a priority class",
        "an image",
        "a map of requests and limits",
    };

    return names[field];
}

bool pod_field_is_of_container(enum pod_field field)
{
    return field >= POD_IMAGE;
}

bool pod_field_is_of_placement(enum pod_field field)
{
    return (POD_FIELD_BIT(field) & PLACEMENT_POD_FIELDS) != 0;
}

/* Where the ending starts in the key, in any capitals and in snake_case too; or NULL. */
static const char *find_ending(const char *key, const char *ending)
{
    const char *at = key + strlen(key);

    for (size_t left = strlen(ending); left > 0; left--) {
        bool ends_a_word = isupper((unsigned char)ending[left]) != 0;

        if (ends_a_word && at > key && at[-1] == '_') {
            at--;
        }
        if (at == key || strncasecmp(at - 1, &ending[left - 1], 1) != 0) {
            return NULL;
        }
        at--;
    }
    return at;
}

enum pod_field pod_field_named(const char *key, size_t *prefix_size)
{
    static const struct {
        const char *ending;
        enum pod_field field;
    } spellings[] = {
        {"nodeSelector", POD_NODE_SELECTOR},
        {"nodeSelectors", POD_NODE_SELECTOR},
        {"tolerations", POD_TOLERATIONS},
        {"nodeAffinity", POD_AFFINITY},
        {"podAffinity", POD_AFFINITY},
        {"podAntiAffinity", POD_AFFINITY},
        {"affinity", POD_AFFINITY},
        {"topologySpreadConstraints", POD_TOPOLOGY_SPREAD},
        {"priorityClassName", POD_PRIORITY_CLASS},
        {"priorityClass", POD_PRIORITY_CLASS},
        {"image", POD_IMAGE},
        {"imageName", POD_IMAGE},
        {"resources", POD_RESOURCES},
        {"resource", POD_RESOURCES},
        {"resourceRequirements", POD_RESOURCES},
    };

    for (size_t i = 0; i < ARRAY_LEN(spellings); i++) {
        const char *ending = find_ending(key, spellings[i].ending);

        if (ending != NULL) {
            if (prefix_size != NULL) {
                *prefix_size = (size_t)(ending - key);
            }
            return spellings[i].field;
        }
    }
    return POD_FIELD_COUNT;
}

static size_t count_values(const json_object *value, size_t counted)
{
    DOC_EACH_MEMBER (member, value) {
        counted = counted > MOST_VALUES_IN_A_FIELD ? counted : count_values(member.value, counted);
    }
    DOC_EACH_ITEM (item, value) {
        counted = counted > MOST_VALUES_IN_A_FIELD ? counted : count_values(item.value, counted);
    }
    return counted + 1;
}

bool pod_field_is_small(const json_object *value)
{
    return count_values(value, 0) <= MOST_VALUES_IN_A_FIELD;
}

/* NULL if the map has none of them. */
static json_object *only_keys_new(const json_object *map, const char *const *keys)
{
    AUTO_JSON json_object *kept = doc_object_new();

    for (; *keys != NULL; keys++) {
        if (!doc_is_empty(doc_at(map, *keys))) {
            doc_set(kept, *keys, doc_share(doc_at(map, *keys)));
        }
    }
    return doc_is_empty(kept) ? NULL : STEAL(kept);
}

static bool read_list(const json_object *value, const char *const *keys, json_object **out)
{
    AUTO_JSON json_object *list = doc_array_new();

    DOC_EACH_ITEM (item, value) {
        json_object *known = only_keys_new(item.value, keys);

        if (known == NULL && !doc_is_empty(item.value)) {
            return false;
        }
        if (known != NULL) {
            doc_append(list, known);
        }
    }
    *out = doc_is_empty(list) ? NULL : STEAL(list);
    return doc_array(value) != NULL;
}

static bool read_selector(const json_object *value, json_object **out)
{
    DOC_EACH_MEMBER (label, value) {
        if (doc_string(label.value) == NULL) {
            return false;
        }
    }
    *out = doc_share(doc_object(value));
    return *out != NULL;
}

static bool read_affinity(const char *key, const json_object *value, json_object **out)
{
    AUTO_JSON json_object *terms =
        only_keys_new(value, KEYS("requiredDuringSchedulingIgnoredDuringExecution",
                                  "preferredDuringSchedulingIgnoredDuringExecution"));

    for (const char *const *kind = affinity_keys; *kind != NULL && terms != NULL; kind++) {
        if (find_ending(key, *kind) != NULL) {
            *out = doc_object_new();
            doc_set(*out, *kind, STEAL(terms));
            return true;
        }
    }
    *out = only_keys_new(value, affinity_keys);
    return doc_object(value) != NULL;
}

/* Helm's custom is a map with a repository and a tag. Either may be left out. */
static bool read_image(const json_object *value, json_object **out)
{
    const char *repository = doc_string_at(value, "repository");
    const char *tag = doc_string_at(value, "tag");

    if (doc_object(value) == NULL) {
        *out = doc_string_new(text_or(doc_string(value), NULL));
        return doc_string(value) != NULL;
    }
    AUTO_FREE char *joined = text_format("%s%s%s", text_or(repository, ""),
                                         text_is_empty(tag) ? "" : ":", text_or(tag, ""));
    *out = doc_string_new(text_or(joined, NULL));
    return true;
}

static bool read_resources(const json_object *value, json_object **out)
{
    AUTO_JSON json_object *known = only_keys_new(value, KEYS("limits", "requests"));

    DOC_EACH_MEMBER (section, known) {
        /* A volume claim has a field of the same name. */
        if (doc_object(section.value) == NULL || doc_at(section.value, "storage") != NULL) {
            return false;
        }
    }
    *out = STEAL(known);
    return doc_object(value) != NULL;
}

bool pod_field_read(enum pod_field field, const char *key, const json_object *value,
                    json_object **out)
{
    *out = NULL;
    if (doc_is_empty(value) || !pod_field_is_small(value)) {
        return doc_is_empty(value);
    }
    switch (field) {
    case POD_NODE_SELECTOR:
        return read_selector(value, out);
    case POD_TOLERATIONS:
        return read_list(value, KEYS("key", "operator", "value", "effect", "tolerationSeconds"),
                         out);
    case POD_AFFINITY:
        return read_affinity(key, value, out);
    case POD_TOPOLOGY_SPREAD:
        return read_list(value,
                         KEYS("maxSkew", "topologyKey", "whenUnsatisfiable", "minDomains",
                              "labelSelector", "matchLabelKeys", "nodeAffinityPolicy",
                              "nodeTaintsPolicy"),
                         out);
    case POD_IMAGE:
        return read_image(value, out);
    case POD_RESOURCES:
        return read_resources(value, out);
    default:
        *out = doc_string_new(text_or(doc_string(value), NULL));
        return doc_string(value) != NULL;
    }
}

json_object *pod_field_parts_new(const json_object *value)
{
    json_object *parts = doc_array_new();

    DOC_EACH_MEMBER (member, value) {
        AUTO_JSON json_object *inner = pod_field_parts_new(member.value);

        DOC_EACH_ITEM (each, inner) {
            json_object *part = doc_object_new();

            doc_set(part, member.key, doc_share(each.value));
            doc_append(parts, part);
        }
    }
    DOC_EACH_ITEM (item, value) {
        json_object *part = doc_array_new();

        doc_append(part, doc_share(item.value));
        doc_append(parts, part);
    }
    if (doc_count(value) == 0 && !doc_is_empty(value)) {
        doc_append(parts, doc_share(value));
    }
    return parts;
}

static bool contains(enum pod_field field, const json_object *found, const json_object *wanted);

static bool has_item(enum pod_field field, const json_object *list, const json_object *wanted)
{
    DOC_EACH_ITEM (item, list) {
        /* A toleration with one more member tolerates less. */
        if (field == POD_TOLERATIONS
                ? text_equal(doc_string_at(item.value, "key"), doc_string_at(wanted, "key")) &&
                      unordered_items_equal(item.value, wanted)
                : contains(field, item.value, wanted)) {
            return true;
        }
    }
    return false;
}

static bool contains(enum pod_field field, const json_object *found, const json_object *wanted)
{
    if (doc_count(wanted) == 0) {
        return doc_is_empty(wanted) ||
               (found != NULL && (field == POD_RESOURCES ? quantity_equal(found, wanted)
                                                         : doc_equal(found, wanted)));
    }
    /* One more of an expression's values lets in more nodes. */
    if (doc_string(doc_item(wanted, 0)) != NULL) {
        return unordered_equal(found, wanted);
    }
    DOC_EACH_MEMBER (member, wanted) {
        /* Operators point a spread at their own pods. */
        bool is_operators = field == POD_TOPOLOGY_SPREAD && text_equal(member.key, "labelSelector");

        if (!is_operators && !contains(field, doc_at(found, member.key), member.value)) {
            return false;
        }
    }
    DOC_EACH_ITEM (item, wanted) {
        if (!has_item(field, found, item.value)) {
            return false;
        }
    }
    return true;
}

bool pod_field_contains(enum pod_field field, const json_object *found, const json_object *wanted)
{
    return field == POD_IMAGE && wanted != NULL
               ? image_derives_from(doc_string(found), doc_string(wanted))
               : contains(field, found, wanted);
}

static bool is_usual_key(const char *key)
{
    static const char *const usual[] = {
        "*kubernetes.io/os",
        "*kubernetes.io/arch",
        "node-role.kubernetes.io/master",
        "node-role.kubernetes.io/control-plane",
        "node-role.kubernetes.io/worker",
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/un*able",
        "node.kubernetes.io/*-pressure",
        "node.kubernetes.io/network-unavailable",
        "CriticalAddonsOnly",
        "",
    };

    for (size_t i = 0; i < ARRAY_LEN(usual); i++) {
        if (text_matches(usual[i], key)) {
            return true;
        }
    }
    return false;
}

/* Whether each toleration and expression in it is about such a key. */
static bool has_only_usual_keys(const json_object *value)
{
    bool usual = is_usual_key(doc_string_at(value, "key"));

    DOC_EACH_MEMBER (member, value) {
        usual = usual && has_only_usual_keys(member.value);
    }
    DOC_EACH_ITEM (item, value) {
        usual = usual && has_only_usual_keys(item.value);
    }
    return usual;
}

bool pod_field_is_commonplace(enum pod_field field, const json_object *part)
{
    struct doc_member label = doc_member_first(part);

    switch (field) {
    case POD_NODE_SELECTOR:
        return doc_member_load(&label) && is_usual_key(label.key);
    case POD_TOLERATIONS:
        return has_only_usual_keys(part);
    case POD_AFFINITY:
        return doc_at(part, "nodeAffinity") != NULL && has_only_usual_keys(part);
    case POD_PRIORITY_CLASS:
        return text_starts_with(doc_string(part), "system-");
    default:
        return false;
    }
}

/* Takes the value, and gives what is left of it. */
static json_object *without(enum pod_field field, json_object *owned_value, const json_object *part)
{
    AUTO_JSON json_object *value = owned_value;

    DOC_EACH_MEMBER (member, doc_object(value) != NULL ? part : NULL) {
        json_object *left = without(field, doc_share(doc_at(value, member.key)), member.value);

        if (left != NULL) {
            doc_set(value, member.key, left);
        } else {
            json_object_object_del(value, member.key);
        }
    }
    for (size_t i = doc_count(doc_array(value)); i-- > 0;) {
        AUTO_JSON json_object *alone = doc_array_new();

        doc_append(alone, doc_share(doc_item(value, i)));
        if (contains(field, alone, part)) {
            json_object_array_del_idx(value, i, 1);
        }
    }
    return doc_count(value) > 0 ? STEAL(value) : NULL;
}

static void add_item(enum pod_field field, json_object *list, const json_object *wanted)
{
    DOC_EACH_ITEM (item, field == POD_TOPOLOGY_SPREAD ? list : NULL) {
        if (doc_object(item.value) != NULL &&
            doc_equal(doc_at(item.value, "topologyKey"), doc_at(wanted, "topologyKey"))) {
            DOC_EACH_MEMBER (member, wanted) {
                doc_set(item.value, member.key, doc_copy(member.value));
            }
            return;
        }
    }
    doc_append(list, doc_copy(wanted));
}

/* Takes the value. Below `depth` it replaces: an affinity's old terms would still let nodes in. */
static json_object *with(enum pod_field field, json_object *owned_value, const json_object *wanted,
                         int depth)
{
    AUTO_JSON json_object *value = owned_value;

    if (pod_field_contains(field, value, wanted)) {
        return STEAL(value);
    }
    if (depth == 0 || doc_count(value) == 0 ||
        json_object_get_type(value) != json_object_get_type(wanted)) {
        return doc_copy(wanted);
    }
    DOC_EACH_MEMBER (member, wanted) {
        doc_set(value, member.key,
                with(field, doc_share(doc_at(value, member.key)), member.value, depth - 1));
    }
    DOC_EACH_ITEM (item, wanted) {
        if (!has_item(field, value, item.value)) {
            add_item(field, value, item.value);
        }
    }
    return STEAL(value);
}

json_object *pod_field_merged_new(enum pod_field field, const json_object *found,
                                  const json_object *dropped_parts, const json_object *wanted)
{
    json_object *value = doc_copy(found);

    DOC_EACH_ITEM (part, dropped_parts) {
        value = without(field, value, part.value);
    }
    return with(field, value, wanted, 2);
}
