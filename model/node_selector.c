#include "model/node_selector.h"

#include "model/scheduling.h"

/* Reading one value of a label costs more than comparing the numbers of this many nodes. */
enum {
    NODES_FOR_ONE_VALUE = 8
};

static struct node_set set_of(const struct node_index *index, const struct node_members *members)
{
    struct node_set set = node_set_empty(index->position_count);

    node_set_add_members(&set, members);
    return set;
}

static void add_named(const struct node_index *index, const char *name, struct node_set *out)
{
    const struct stored_node *stored = table_get(&index->by_name, name);

    if (stored != NULL) {
        node_set_add(out, stored->position);
    }
}

/* A NULL key stands for the node's name, here and below. */
static void add_listed(const struct node_index *index, const char *key, const json_object *values,
                       struct node_set *out)
{
    DOC_EACH_ITEM (item, values) {
        const char *value = text_or(doc_string(item.value), "");

        if (key != NULL) {
            node_set_add_members(out, node_index_labelled(index, key, value));
        } else {
            add_named(index, value, out);
        }
    }
}

static void add_by_value(const struct label_key *known, const json_object *requirement,
                         struct node_set *out)
{
    TABLE_EACH (row, &known->values) {
        if (scheduling_satisfies(requirement, row.key)) {
            node_set_add_members(out, &((const struct shared_label *)row.value)->members);
        }
    }
}

static void add_by_node(const struct label_number *numbers, const json_object *requirement,
                        struct node_set *out)
{
    bool is_above = text_equal(doc_string_at(requirement, "operator"), "Gt");
    long long bound = 0;

    if (!scheduling_parse_integer(doc_string(doc_item(doc_at(requirement, "values"), 0)), &bound)) {
        return;
    }
    for (const struct label_number *each = numbers; each->position != SIZE_MAX; each++) {
        if (is_above ? each->value > bound : each->value < bound) {
            node_set_add(out, each->position);
        }
    }
}

/* For Gt and Lt, which Kubernetes does not allow on a node's name. */
static void add_beyond(const struct node_index *index, const char *key,
                       const json_object *requirement, struct node_set *out)
{
    const struct label_key *known = key != NULL ? table_get(&index->label_keys, key) : NULL;

    if (known == NULL) {
        return;
    }
    if (table_count(&known->values) * NODES_FOR_ONE_VALUE <= known->members.count) {
        add_by_value(known, requirement, out);
    } else {
        add_by_node(node_index_numbers(index, key), requirement, out);
    }
}

static void narrow(const struct node_index *index, const char *key, const json_object *requirement,
                   struct node_set *set)
{
    const char *operation = doc_string_at(requirement, "operator");
    AUTO_NODE_SET struct node_set found = node_set_empty(index->position_count);

    if (text_equal(operation, "Exists") || text_equal(operation, "DoesNotExist")) {
        node_set_add_members(&found,
                             key != NULL ? node_index_labelled(index, key, NULL) : &index->all);
    } else if (text_equal(operation, "Gt") || text_equal(operation, "Lt")) {
        add_beyond(index, key, requirement, &found);
    } else {
        add_listed(index, key, doc_at(requirement, "values"), &found);
    }
    /* What a node without the label satisfies is a negation. */
    node_set_keep(set, &found, !scheduling_satisfies(requirement, NULL));
}

static void add_term(const struct node_index *index, const json_object *term, struct node_set *out)
{
    const json_object *expressions = doc_at(term, "matchExpressions");
    const json_object *fields = doc_at(term, "matchFields");
    AUTO_NODE_SET struct node_set matching = set_of(index, &index->all);

    DOC_EACH_ITEM (item, expressions) {
        narrow(index, text_or(doc_string_at(item.value, "key"), ""), item.value, &matching);
    }
    DOC_EACH_ITEM (item, fields) {
        narrow(index, NULL, item.value, &matching);
    }
    if (doc_count(expressions) + doc_count(fields) > 0) {
        node_set_unite(out, &matching);
    }
}

struct node_set node_selector_match(const struct node_index *index, const json_object *pod_spec)
{
    const json_object *required = scheduling_required_affinity(pod_spec);
    const char *node_name = doc_string_at(pod_spec, "nodeName");
    struct node_set selected = node_set_empty(index->position_count);

    if (required == NULL) {
        node_set_add_members(&selected, &index->all);
    }
    DOC_EACH_ITEM (term, doc_at(required, "nodeSelectorTerms")) {
        add_term(index, term.value, &selected);
    }
    DOC_EACH_MEMBER (label, doc_at(pod_spec, "nodeSelector")) {
        AUTO_NODE_SET struct node_set labelled = set_of(
            index, node_index_labelled(index, label.key, text_or(doc_string(label.value), "")));

        node_set_keep(&selected, &labelled, true);
    }
    if (!text_is_empty(node_name)) {
        AUTO_NODE_SET struct node_set named = node_set_empty(index->position_count);

        add_named(index, node_name, &named);
        node_set_keep(&selected, &named, true);
    }
    return selected;
}
