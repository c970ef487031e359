#include "model/scheduling.h"

#include <stdlib.h>

static bool parse_integer(const char *text, long long *out)
{
    char *end = NULL;

    *out = strtoll(text_or(text, ""), &end, 10);
    return !text_is_empty(text) && *end == '\0';
}

bool scheduling_satisfies(const json_object *requirement, const char *found)
{
    const char *operation = doc_string_at(requirement, "operator");
    const json_object *values = doc_at(requirement, "values");
    bool listed = false;
    long long number = 0;
    long long bound = 0;

    if (text_equal(operation, "Exists") || text_equal(operation, "DoesNotExist")) {
        return (found != NULL) == text_equal(operation, "Exists");
    }
    if (text_equal(operation, "Gt") || text_equal(operation, "Lt")) {
        return parse_integer(found, &number) &&
               parse_integer(doc_string(doc_item(values, 0)), &bound) &&
               (text_equal(operation, "Gt") ? number > bound : number < bound);
    }
    DOC_EACH_ITEM (value, values) {
        listed |= found != NULL && text_equal(doc_string(value.value), found);
    }
    return listed == text_equal(operation, "In");
}

const json_object *scheduling_required_affinity(const json_object *pod_spec)
{
    return doc_at(pod_spec, "affinity", "nodeAffinity",
                  "requiredDuringSchedulingIgnoredDuringExecution");
}

bool scheduling_affinity_requires(const json_object *pod_spec, const char *key, const char *value)
{
    const json_object *terms = doc_at(scheduling_required_affinity(pod_spec), "nodeSelectorTerms");

    DOC_EACH_ITEM (term, terms) {
        bool requires = false;

        DOC_EACH_ITEM (expression, doc_at(term.value, "matchExpressions")) {
            requires |= text_equal(doc_string_at(expression.value, "key"), key) &&
                        text_equal(doc_string_at(expression.value, "operator"), "In") &&
                        doc_count(doc_at(expression.value, "values")) == 1 &&
                        scheduling_satisfies(expression.value, text_or(value, ""));
        }
        if (!requires) {
            return false;
        }
    }
    return doc_count(terms) > 0;
}

static bool term_selects_an_os(const json_object *term, bool or_shuns_windows)
{
    DOC_EACH_ITEM (expression, doc_at(term, "matchExpressions")) {
        if (node_label_is_os(doc_string_at(expression.value, "key")) &&
            (text_equal(doc_string_at(expression.value, "operator"), "In") ||
             (or_shuns_windows && !scheduling_satisfies(expression.value, "windows")))) {
            return true;
        }
    }
    return false;
}

bool scheduling_selects_an_os(const json_object *pod_spec, bool or_shuns_windows)
{
    const json_object *terms = doc_at(scheduling_required_affinity(pod_spec), "nodeSelectorTerms");

    DOC_EACH_MEMBER (label, doc_at(pod_spec, "nodeSelector")) {
        if (node_label_is_os(label.key) ||
            text_equal(label.key, "node.kubernetes.io/windows-build")) {
            return true;
        }
    }
    DOC_EACH_ITEM (term, terms) {
        if (!term_selects_an_os(term.value, or_shuns_windows)) {
            return false;
        }
    }
    return doc_count(terms) > 0;
}
