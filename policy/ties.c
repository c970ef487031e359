#include "policy/ties.h"

#include <strings.h>

#include "base/words.h"
#include "model/kind.h"
#include "model/object.h"
#include "model/source.h"
#include "policy/config/link.h"

#define INSTANCE_LABEL "app.kubernetes.io/instance"
#define OF_OWNERS "claims/"
#define OF_CHILDREN "shows/"

enum {
    MOST_NAMED_IN_A_STATUS = 200
};

static void add_clue(json_object *clues, const char *sort, const char *topic, const char *namespace,
                     const char *name)
{
    AUTO_FREE char *clue =
        text_is_empty(topic)
            ? NULL
            : text_format("%s/%s/%s/%s", sort, topic, text_or(namespace, ""), text_or(name, ""));

    if (clue != NULL && !doc_has_string(clues, clue)) {
        doc_append(clues, doc_string_new(clue));
    }
}

/* What the kind RedisCluster, the resource redises and the manager redis-operator have in common.
 */
static char *stem_new(const char *name)
{
    struct words words = words_of(name);
    word_set dropped =
        words_among(&words, DOC_PATH("operator", "cluster", "config", "configuration", "name"));
    struct text stem = {0};

    words_append(&words, ~dropped, &stem);
    text_truncate(&stem, stem.size - text_ends_with(stem.data, "s"));
    return text_steal(&stem);
}

static char *operator_stem_new(const char *manager)
{
    return text_ends_with(manager, "-operator") ? stem_new(manager) : NULL;
}

/* "example.com/cluster" for the label db.example.com/cluster-name, and for a DbCluster of that
 * group. */
static char *label_topic_new(const char *domain, const char *key)
{
    const char *vendor = domain;
    struct words words = words_of(key);
    word_set telling = words_all(&words) & ~words_among(&words, DOC_PATH("name"));
    struct text topic = {0};

    while (strchr(vendor, '.') != strrchr(vendor, '.')) {
        vendor = strchr(vendor, '.') + 1;
    }
    while (word_set_count(telling) > 1) {
        telling &= telling - 1;
    }
    text_printf(&topic, "%s/", vendor);
    words_append(&words, telling, &topic);
    return text_steal(&topic);
}

static void add_operator_clues(json_object *clues, const char *stem, const json_object *owner)
{
    add_clue(clues, "operator", stem, object_namespace(owner), object_name(owner));
    add_clue(clues, "operator", stem, object_namespace(owner), NULL);
}

static json_object *owners_clues_new(const json_object *owner)
{
    struct api_version api = object_api(owner);
    const char *kind = doc_string_at(owner, "kind");
    AUTO_FREE char *stem = stem_new(kind);
    AUTO_FREE char *topic = label_topic_new(api.group, kind);
    json_object *clues = doc_array_new();

    /* One with no spec only lists what others run, and OLM's records own by references. */
    if (doc_is_empty(doc_at(owner, "spec")) || text_equal(api.group, OLM_GROUP)) {
        return clues;
    }
    for (const char *const *key = DOC_PATH("generations", "relatedObjects"); *key != NULL; key++) {
        DOC_EACH_ITEM (named, doc_at(owner, "status", *key)) {
            AUTO_FREE char *resource = stem_new(text_or(doc_string_at(named.value, "resource"),
                                                        doc_string_at(named.value, "kind")));

            if (named.index < MOST_NAMED_IN_A_STATUS) {
                add_clue(clues, "status", resource, doc_string_at(named.value, "namespace"),
                         doc_string_at(named.value, "name"));
            }
        }
    }
    add_clue(clues, "label", topic, object_namespace(owner), object_name(owner));
    add_operator_clues(clues, stem, owner);
    DOC_EACH_ITEM (entry, doc_at(owner, "metadata", "managedFields")) {
        AUTO_FREE char *operator= operator_stem_new(doc_string_at(entry.value, "manager"));

        if (text_equal(doc_string_at(entry.value, "subresource"), "status")) {
            add_operator_clues(clues, operator, owner);
        }
    }
    return clues;
}

static void add_label_clues(json_object *clues, const json_object *child)
{
    DOC_EACH_MEMBER (label, doc_at(child, "metadata", "labels")) {
        const char *slash = strchr(label.key, '/');
        const char *value = doc_string(label.value);

        /* Operators name what they make after its owner; a client with that label is not. */
        if (slash == NULL || text_is_empty(value) ||
            !link_name_has_owners(object_name(child), value) ||
            strstr(label.key, "kubernetes.io/") != NULL) {
            continue;
        }
        AUTO_FREE char *domain = text_format("%.*s", (int)(slash - label.key), label.key);
        AUTO_FREE char *topic = label_topic_new(domain, slash + 1);
        add_clue(clues, "label", topic, object_namespace(child), value);
        add_clue(clues, "label", topic, NULL, value);
    }
}

/* With no resource's name in a label, its operator must have only one. */
static void add_maker_clues(json_object *clues, const char *maker, const json_object *child)
{
    AUTO_FREE char *stem = operator_stem_new(maker);

    add_clue(clues, "operator", stem, object_namespace(child), object_label(child, INSTANCE_LABEL));
    add_clue(clues, "operator", stem, NULL, NULL);
}

/* An operator's own Deployment bears many of the same marks as what it makes. */
static bool is_installed(const json_object *child)
{
    AUTO_FREE char *source = source_describe(child);

    DOC_EACH_ITEM (entry, doc_at(child, "metadata", "managedFields")) {
        if (object_manager_is_by_hand(entry.value) &&
            doc_at(entry.value, "fieldsV1", "f:spec", "f:selector") != NULL) {
            return true;
        }
    }
    return source != NULL || strstr(object_name(child), "operator") != NULL ||
           strstr(object_name(child), "controller-manager") != NULL ||
           strcasecmp(text_or(object_label(child, MANAGED_BY_LABEL), ""), "helm") == 0;
}

/* The surest come first. */
static json_object *childs_clues_new(const json_object *child)
{
    const struct kind *kind = kind_of_child(child);
    json_object *clues = doc_array_new();

    if (kind == NULL || kind_is(kind, KIND_CLAIM | KIND_AUTOSCALER) ||
        !doc_is_empty(object_owners(child)) || is_installed(child)) {
        return clues;
    }
    if (kind_is(kind, KIND_WORKLOAD)) {
        AUTO_FREE char *resource = stem_new(kind->name);

        add_clue(clues, "status", resource, object_namespace(child), object_name(child));
    }
    add_label_clues(clues, child);
    add_maker_clues(clues, object_label(child, MANAGED_BY_LABEL), child);
    /* Others only scale or restart it, and leave its selector to whoever made it. */
    DOC_EACH_ITEM (entry, doc_at(child, "metadata", "managedFields")) {
        if (doc_at(entry.value, "fieldsV1", "f:spec", "f:selector") != NULL) {
            add_maker_clues(clues, doc_string_at(entry.value, "manager"), child);
        }
    }
    return clues;
}

void ties_add_terms(const json_object *object, json_object *terms)
{
    bool is_custom = object_is_custom(object);
    AUTO_JSON json_object *clues = is_custom ? owners_clues_new(object) : childs_clues_new(object);

    DOC_EACH_ITEM (clue, clues) {
        AUTO_FREE char *term =
            text_format("%s%s", is_custom ? OF_OWNERS : OF_CHILDREN, doc_string(clue.value));

        doc_append(terms, doc_string_new(term));
    }
}

static json_object *find_new(struct lookup *lookup, unsigned traits, const json_object *clue,
                             size_t most)
{
    AUTO_FREE char *term =
        text_format("%s%s", traits == KIND_OWNER ? OF_OWNERS : OF_CHILDREN, doc_string(clue));

    return lookup_list_new(lookup,
                           &(struct list_query){.traits = traits, .term = term, .most = most});
}

json_object *ties_guess_new(struct lookup *lookup, const json_object *child)
{
    AUTO_JSON json_object *clues = childs_clues_new(child);

    DOC_EACH_ITEM (clue, clues) {
        AUTO_JSON json_object *owners = find_new(lookup, KIND_OWNER, clue.value, 2);

        if (doc_count(owners) == 1) {
            return object_reference_new(doc_item(owners, 0));
        }
    }
    return NULL;
}

json_object *ties_children_new(struct lookup *lookup, const json_object *owner, size_t most)
{
    AUTO_JSON json_object *clues = owners_clues_new(owner);
    AUTO_JSON json_object *reference = object_reference_new(owner);
    AUTO_JSON json_object *children = doc_array_new();
    AUTO(table_done) struct table met = {0};

    DOC_EACH_ITEM (clue, clues) {
        AUTO_JSON json_object *found =
            find_new(lookup, KIND_WORKLOAD | KIND_CHILD, clue.value, most);

        if (found == NULL) {
            return NULL;
        }
        DOC_EACH_ITEM (child, found) {
            AUTO_FREE char *key = key_print_of(child.value);
            AUTO_JSON json_object *guess =
                table_has(&met, key) ? NULL : ties_guess_new(lookup, child.value);

            table_put(&met, key, NULL);
            if (doc_equal(guess, reference)) {
                doc_append(children, doc_share(child.value));
            }
        }
    }
    return STEAL(children);
}

bool ties_is_childs_term(const char *term)
{
    return text_starts_with(term, OF_CHILDREN);
}

void ties_add_topic(const char *term, struct table *topics)
{
    if (!ties_is_childs_term(term)) {
        return;
    }
    AUTO_FREE char *topic = text_copy(term + strlen(OF_CHILDREN));

    /* Less its name and its namespace. */
    for (int i = 0; i < 2 && strchr(topic, '/') != NULL; i++) {
        *strrchr(topic, '/') = '\0';
    }
    table_put(topics, topic, NULL);
}

static bool has_topic(const struct table *topics, const char *sort, char *owned_topic)
{
    AUTO_FREE char *topic = owned_topic;
    AUTO_FREE char *whole = text_format("%s/%s", sort, text_or(topic, ""));

    return table_has(topics, whole);
}

bool ties_may_lead_to(const struct table *topics, const char *group, const char *kind)
{
    AUTO_FREE char *parts = text_copy(group);
    /* Nothing of a child says that an owner's status names it. */
    bool may = strstr(group, "operator") != NULL || has_topic(topics, "operator", stem_new(kind)) ||
               has_topic(topics, "label", label_topic_new(group, kind));

    for (char *rest = parts; rest != NULL && !may;) {
        may = has_topic(topics, "operator", stem_new(strsep(&rest, ".")));
    }
    return may;
}

bool ties_are_shown(struct lookup *lookup, const json_object *terms)
{
    DOC_EACH_ITEM (term, terms) {
        AUTO_JSON json_object *clue =
            text_starts_with(doc_string(term.value), OF_OWNERS)
                ? doc_string_new(doc_string(term.value) + strlen(OF_OWNERS))
                : NULL;
        AUTO_JSON json_object *found =
            clue != NULL ? find_new(lookup, KIND_WORKLOAD | KIND_CHILD, clue, 1) : NULL;

        if (!doc_is_empty(found)) {
            return true;
        }
    }
    return false;
}
