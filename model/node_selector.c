#include "model/node_selector.h"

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

/* A NULL key stands for the node's name, on which Kubernetes allows no Gt or Lt. */
static void narrow(const struct node_index *index, const char *key, const json_object *requirement,
                   struct node_set *set)
{
    const char *operation = doc_string_at(requirement, "operator");
    const struct shared_label *known = key != NULL ? table_get(&index->label_keys, key) : NULL;
    bool is_listing = !text_matches_any(DOC_PATH("Exists", "DoesNotExist", "Gt", "Lt"), operation);
    AUTO_NODE_SET struct node_set found = node_set_empty(index->position_count);

    if (text_equal(operation, "Exists") || text_equal(operation, "DoesNotExist")) {
        node_set_add_members(&found,
                             key != NULL ? node_index_labelled(index, key, NULL) : &index->all);
    } else if (!is_listing && known != NULL) {
        TABLE_EACH (row, &known->values) {
            if (scheduling_satisfies(requirement, row.key)) {
                node_set_add_members(&found, &((const struct shared_label *)row.value)->members);
            }
        }
    }
    DOC_EACH_ITEM (item, is_listing ? doc_at(requirement, "values") : NULL) {
        const char *value = text_or(doc_string(item.value), "");

        if (key != NULL) {
            node_set_add_members(&found, node_index_labelled(index, key, value));
        } else {
            add_named(index, value, &found);
        }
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

static void keep_labelled(const struct node_index *index, const json_object *labels,
                          struct node_set *set)
{
    DOC_EACH_MEMBER (label, labels) {
        AUTO_NODE_SET struct node_set labelled = set_of(
            index, node_index_labelled(index, label.key, text_or(doc_string(label.value), "")));

        node_set_keep(set, &labelled, true);
    }
}

struct node_set node_selector_match(const struct node_index *index, const struct needs *needs,
                                    bool with_imposed)
{
    const json_object *required = scheduling_required_affinity(needs->spec);
    const char *node_name = doc_string_at(needs->spec, "nodeName");
    struct node_set selected = node_set_empty(index->position_count);

    if (required == NULL) {
        node_set_add_members(&selected, &index->all);
    }
    DOC_EACH_ITEM (term, doc_at(required, "nodeSelectorTerms")) {
        add_term(index, term.value, &selected);
    }
    keep_labelled(index, doc_at(needs->spec, "nodeSelector"), &selected);
    DOC_EACH_MEMBER (selector, needs->imposed) {
        if (with_imposed) {
            keep_labelled(index, selector.value, &selected);
        } else if (!text_equal(selector.key, RUNTIME_CLASS_KIND)) {
            AUTO_NODE_SET struct node_set meeting = node_set_copy(&selected);

            keep_labelled(index, selector.value, &meeting);
            node_set_remove_members(&selected,
                                    node_index_labelled(index, OPENSHIFT_NODE_LABEL, NULL));
            node_set_unite(&selected, &meeting);
        }
    }
    if (!text_is_empty(node_name)) {
        AUTO_NODE_SET struct node_set named = node_set_empty(index->position_count);

        add_named(index, node_name, &named);
        node_set_keep(&selected, &named, true);
    }
    return selected;
}
