/* The table of model/pod_field.h, and the functions that only its rows name. */
#include "base/words.h"
#include "model/affinity.h"
#include "model/image.h"
#include "model/pod_field.h"
#include "model/quantity.h"
#include "model/scheduling.h"
#include "model/unordered.h"

#define KEYS(...) ((const char *const[]){__VA_ARGS__, NULL})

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

static bool read_string(const struct pod_field *field, const char *key, const json_object *value,
                        json_object **out)
{
    (void)field, (void)key;
    *out = doc_string_new(text_or(doc_string(value), NULL));
    return doc_string(value) != NULL;
}

static bool read_list(const struct pod_field *field, const char *key, const json_object *value,
                      json_object **out)
{
    AUTO_JSON json_object *list = doc_array_new();

    (void)key;
    DOC_EACH_ITEM (item, value) {
        json_object *known = only_keys_new(item.value, field->members);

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

static bool read_labels(const struct pod_field *field, const char *key, const json_object *value,
                        json_object **out)
{
    (void)field, (void)key;
    DOC_EACH_MEMBER (label, value) {
        if (doc_string(label.value) == NULL) {
            return false;
        }
    }
    *out = doc_share(doc_object(value));
    return *out != NULL;
}

static bool read_affinity(const struct pod_field *field, const char *key, const json_object *value,
                          json_object **out)
{
    AUTO_JSON json_object *terms =
        only_keys_new(value, KEYS("requiredDuringSchedulingIgnoredDuringExecution",
                                  "preferredDuringSchedulingIgnoredDuringExecution"));

    for (const char *const *kind = field->members; *kind != NULL && terms != NULL; kind++) {
        if (words_find_ending(key, *kind) != NULL) {
            *out = doc_object_new();
            doc_set(*out, *kind, STEAL(terms));
            return true;
        }
    }
    *out = only_keys_new(value, field->members);
    return doc_object(value) != NULL;
}

/* Helm's custom is a map with a repository and a tag. Either may be left out. */
static bool read_image(const struct pod_field *field, const char *key, const json_object *value,
                       json_object **out)
{
    const char *repository = doc_string_at(value, "repository");
    const char *tag = doc_string_at(value, "tag");

    if (doc_object(value) == NULL) {
        return read_string(field, key, value, out);
    }
    AUTO_FREE char *joined = text_format("%s%s%s", text_or(repository, ""),
                                         text_is_empty(tag) ? "" : ":", text_or(tag, ""));
    *out = doc_string_new(text_or(joined, NULL));
    return true;
}

static bool read_resources(const struct pod_field *field, const char *key, const json_object *value,
                           json_object **out)
{
    AUTO_JSON json_object *known = only_keys_new(value, field->members);

    (void)key;
    DOC_EACH_MEMBER (section, known) {
        /* A volume claim has a field of the same name. */
        if (doc_object(section.value) == NULL || doc_at(section.value, "storage") != NULL) {
            return false;
        }
    }
    *out = STEAL(known);
    return doc_object(value) != NULL;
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
        NULL,
    };

    return text_matches_any(usual, key);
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

static bool is_usual_label(const json_object *part)
{
    struct doc_member label = doc_member_first(part);

    return doc_member_load(&label) && is_usual_key(label.key);
}

static bool is_usual_affinity(const json_object *part)
{
    return doc_at(part, "nodeAffinity") != NULL && has_only_usual_keys(part);
}

static bool is_system_class(const json_object *part)
{
    return text_starts_with(doc_string(part), "system-");
}

static bool selects_labels(const json_object *pod_spec, const json_object *wanted)
{
    DOC_EACH_MEMBER (label, wanted) {
        const json_object *found = doc_at(pod_spec, "nodeSelector", label.key);

        if (found != NULL
                ? !doc_equal(found, label.value)
                : !scheduling_affinity_requires(pod_spec, label.key, doc_string(label.value))) {
            return false;
        }
    }
    return true;
}

/* A toleration with one more member tolerates less. */
static bool is_same_toleration(const json_object *found, const json_object *wanted)
{
    return text_equal(doc_string_at(found, "key"), doc_string_at(wanted, "key")) &&
           unordered_items_equal(found, wanted);
}

/* An operator may compare the list with its own item by item. */
static bool put_owners_first(struct field_fix *fix)
{
    if (fix->is_exact) {
        AUTO_JSON json_object *merged = fix->value;

        fix->value = pod_field_merged_new(fix->field, fix->wanted, NULL, merged);
    }
    return true;
}

/* Many keys end in "image" and hold only a part of one, or something else. */
static bool names_an_image(const json_object *given, const json_object *value)
{
    const char *text = text_or(doc_string(value), "");

    return strpbrk(text, " \t\n{$") == NULL && strstr(text, "://") == NULL && text[0] != '/' &&
           (doc_object(given) != NULL || strpbrk(text, "/:") != NULL);
}

/* A repository alone, or a tag alone. */
static bool is_part_of_an_image(const json_object *part)
{
    const char *image = doc_string(part);

    return image == NULL || image[0] == ':' ||
           strpbrk(text_or(strrchr(image, '/'), image), ":@") == NULL;
}

static bool is_derived_image(const json_object *found, const json_object *wanted)
{
    return image_derives_from(doc_string(found), doc_string(wanted));
}

/* Only a whole reference can rule out a variant. */
static bool is_same_image(const json_object *found, const json_object *wanted)
{
    return text_starts_with(doc_string(wanted), ":")
               ? is_derived_image(found, wanted)
               : image_is_copy_of(doc_string(found), doc_string(wanted));
}

/* Only the operator knows how it spells an image that it completes, or takes from a mirror. */
static bool spell_image(struct field_fix *fix)
{
    if (!fix->is_exact) {
        return !is_part_of_an_image(fix->wanted) &&
               image_relate(doc_string(fix->found), doc_string(fix->wanted)) != IMAGE_UNRELATED;
    }
    json_object_put(fix->value);
    fix->value = doc_copy(fix->wanted);
    return !text_starts_with(doc_string(fix->wanted), ":");
}

static bool requests_fit_limits(struct field_fix *fix)
{
    DOC_EACH_MEMBER (request, doc_at(fix->value, "requests")) {
        const json_object *limit = doc_at(fix->value, "limits", request.key);
        /* Devices and huge pages cannot be overcommitted. */
        bool must_equal =
            strchr(request.key, '/') != NULL || text_starts_with(request.key, "hugepages-");

        if (limit != NULL && !quantity_equal(request.value, limit) &&
            (must_equal || quantity_exceeds(request.value, limit))) {
            return false;
        }
    }
    return true;
}

const struct pod_field pod_fields[MOST_POD_FIELDS] = {
    {"nodeSelector", FIELD_PLACEMENT | FIELD_CLEARABLE, json_type_object, "a map of strings",
     read_labels, .spellings = KEYS("nodeSelectors"), .is_commonplace = is_usual_label,
     .stand_in = scheduling_required_affinity, .pod_contains = selects_labels},

    {"tolerations", FIELD_PLACEMENT | FIELD_CLEARABLE | FIELD_BY_COMPONENT, json_type_array,
     "a list of tolerations", read_list,
     .members = KEYS("key", "operator", "value", "effect", "tolerationSeconds"),
     .hallmark = "effect", .is_commonplace = has_only_usual_keys,
     .item_contains = is_same_toleration, .finish_fix = put_owners_first},

    {"affinity", FIELD_PLACEMENT, json_type_object, "an affinity", read_affinity,
     .spellings = KEYS("nodeAffinity", "podAffinity", "podAntiAffinity"),
     .members = KEYS("nodeAffinity", "podAffinity", "podAntiAffinity"),
     .is_commonplace = is_usual_affinity, .finish_fix = affinity_keep_constraints},

    /* Operators point a spread at their own pods. */
    {"topologySpreadConstraints", FIELD_PLACEMENT | FIELD_BY_COMPONENT, json_type_array,
     "a list of topology spread constraints", read_list,
     .members = KEYS("maxSkew", "topologyKey", "whenUnsatisfiable", "minDomains", "labelSelector",
                     "matchLabelKeys", "nodeAffinityPolicy", "nodeTaintsPolicy"),
     .hallmark = "topologyKey", .ignored_member = "labelSelector", .merge_key = "topologyKey"},

    {"priorityClassName", FIELD_ROLLOUT | FIELD_ATOMIC | FIELD_BY_COMPONENT, json_type_string,
     "the name of a priority class", read_string, .spellings = KEYS("priorityClass"),
     .is_commonplace = is_system_class},

    {"image",
     FIELD_ROLLOUT | FIELD_IN_CONTAINER | FIELD_ATOMIC | FIELD_BY_COMPONENT | FIELD_MAY_BE_MAP,
     json_type_string, "an image", read_image, .spellings = KEYS("imageName"),
     .is_plausible = names_an_image, .is_incomplete = is_part_of_an_image,
     .scalar_contains = is_derived_image, .contains_exactly = is_same_image,
     .finish_fix = spell_image},

    {"resources", FIELD_ROLLOUT | FIELD_IN_CONTAINER | FIELD_ATOMIC | FIELD_BY_COMPONENT,
     json_type_object, "a map of requests and limits", read_resources,
     .spellings = KEYS("resource", "resourceRequirements"), .members = KEYS("limits", "requests"),
     .scalar_contains = quantity_equal, .finish_fix = requests_fit_limits},
};
