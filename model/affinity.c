#include "model/affinity.h"

static json_object *node_terms(const json_object *affinity)
{
    return doc_array_at(affinity, "nodeAffinity", "requiredDuringSchedulingIgnoredDuringExecution",
                        "nodeSelectorTerms");
}

static bool has_key(const json_object *value, const char *key)
{
    bool has = key != NULL && text_equal(doc_string_at(value, "key"), key);

    DOC_EACH_MEMBER (member, value) {
        has = has || has_key(member.value, key);
    }
    DOC_EACH_ITEM (item, value) {
        has = has || has_key(item.value, key);
    }
    return has;
}

/* Whether the owner has, or had, a required expression with the same key. */
static bool is_owners(const json_object *expression, const struct field_fix *fix)
{
    const char *key = doc_string_at(expression, "key");
    bool is = has_key(node_terms(fix->wanted), key);

    DOC_EACH_ITEM (part, fix->dropped_parts) {
        is = is || has_key(node_terms(part.value), key);
    }
    return is;
}

/* Moves the operator's expressions from a required term that the merge took out to the one that
 * took its place. False if there is no telling which that is. */
static bool carry_over(const json_object *term, struct field_fix *fix)
{
    json_object *successor = doc_object(doc_item(node_terms(fix->value), 0));
    bool is_one_for_one =
        doc_count(node_terms(fix->found)) == 1 && doc_count(node_terms(fix->value)) == 1;
    bool shares_a_key = false;

    DOC_EACH_MEMBER (list, term) {
        DOC_EACH_ITEM (expression, list.value) {
            if (is_owners(expression.value, fix)) {
                shares_a_key = true;
            } else if (is_one_for_one && successor != NULL) {
                doc_append(doc_ensure_array(successor, list.key), doc_copy(expression.value));
            } else {
                return false;
            }
        }
    }
    return shares_a_key;
}

bool affinity_keep_constraints(struct field_fix *fix)
{
    AUTO_JSON json_object *parts = pod_field_parts_new(fix->found);

    DOC_EACH_ITEM (part, parts) {
        bool is_settled = pod_field_contains(fix->field, fix->value, part.value);

        DOC_EACH_ITEM (dropped, fix->dropped_parts) {
            is_settled = is_settled || pod_field_contains(fix->field, dropped.value, part.value);
        }
        if (!is_settled && !carry_over(doc_item(node_terms(part.value), 0), fix)) {
            return false;
        }
    }
    return pod_field_is_small(fix->found);
}
