#include "policy/links/amend.h"

#include <string.h>

#include "model/quantity.h"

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
static bool is_owners(const json_object *expression, const json_object *dropped_parts,
                      const json_object *wanted)
{
    const char *key = doc_string_at(expression, "key");
    bool is = has_key(node_terms(wanted), key);

    DOC_EACH_ITEM (part, dropped_parts) {
        is = is || has_key(node_terms(part.value), key);
    }
    return is;
}

/* Moves the operator's expressions from a required term that the merge took out to the one that
 * took its place. False if there is no telling which that is. */
static bool carry_over(const json_object *term, const json_object *found,
                       const json_object *dropped_parts, const json_object *wanted,
                       json_object *merged)
{
    json_object *successor = doc_object(doc_item(node_terms(merged), 0));
    bool is_one_for_one = doc_count(node_terms(found)) == 1 && doc_count(node_terms(merged)) == 1;
    bool shares_a_key = false;

    DOC_EACH_MEMBER (list, term) {
        DOC_EACH_ITEM (expression, list.value) {
            if (is_owners(expression.value, dropped_parts, wanted)) {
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

static bool keep_constraints(const json_object *found, const json_object *dropped_parts,
                             const json_object *wanted, json_object *merged)
{
    AUTO_JSON json_object *parts = pod_field_parts_new(found);

    DOC_EACH_ITEM (part, parts) {
        bool is_settled = pod_field_contains(POD_AFFINITY, merged, part.value);

        DOC_EACH_ITEM (dropped, dropped_parts) {
            is_settled = is_settled || pod_field_contains(POD_AFFINITY, dropped.value, part.value);
        }
        if (!is_settled && !carry_over(doc_item(node_terms(part.value), 0), found, dropped_parts,
                                       wanted, merged)) {
            return false;
        }
    }
    return true;
}

static double amount_of(const json_object *quantity)
{
    AUTO_JSON json_object *list = doc_object_new();

    doc_set(list, "memory", doc_share(quantity));
    return quantity_amounts(list).memory;
}

static bool requests_fit_limits(const json_object *resources)
{
    DOC_EACH_MEMBER (request, doc_at(resources, "requests")) {
        const json_object *limit = doc_at(resources, "limits", request.key);
        /* Devices and huge pages cannot be overcommitted. */
        bool must_equal =
            strchr(request.key, '/') != NULL || text_starts_with(request.key, "hugepages-");

        if (limit != NULL && !quantity_equal(request.value, limit) &&
            (must_equal || amount_of(request.value) > amount_of(limit))) {
            return false;
        }
    }
    return true;
}

bool amend_value(enum pod_field field, const json_object *found, const json_object *dropped_parts,
                 const json_object *wanted, json_object **out)
{
    AUTO_JSON json_object *merged = pod_field_merged_new(field, found, dropped_parts, wanted);

    if ((field == POD_AFFINITY &&
         (!pod_field_is_small(found) || !keep_constraints(found, dropped_parts, wanted, merged))) ||
        (field == POD_RESOURCES && !requests_fit_limits(merged))) {
        return false;
    }
    *out = STEAL(merged);
    return true;
}
