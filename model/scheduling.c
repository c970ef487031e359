#include "model/scheduling.h"

#include <stdlib.h>

const struct shape scheduling_node_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"labels", NULL})},
    {"spec", SHAPE({"taints", NULL})},
    {0},
};

static bool parse_integer(const char *text, long long *out)
{
    char *end = NULL;

    *out = strtoll(text_or(text, ""), &end, 10);
    return !text_is_empty(text) && *end == '\0';
}

static bool satisfies(const json_object *requirement, const char *found)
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

static bool matches_term(const json_object *term, const json_object *node)
{
    const json_object *expressions = doc_at(term, "matchExpressions");
    const json_object *fields = doc_at(term, "matchFields");

    DOC_EACH_ITEM (item, expressions) {
        if (!satisfies(item.value,
                       object_label(node, text_or(doc_string_at(item.value, "key"), "")))) {
            return false;
        }
    }
    DOC_EACH_ITEM (item, fields) {
        if (!satisfies(item.value, object_name(node))) {
            return false;
        }
    }
    return doc_count(expressions) + doc_count(fields) > 0;
}

bool scheduling_selects(const json_object *pod_spec, const json_object *node)
{
    const char *node_name = doc_string_at(pod_spec, "nodeName");

    DOC_EACH_MEMBER (label, doc_at(pod_spec, "nodeSelector")) {
        const char *found = object_label(node, label.key);

        if (found == NULL || !text_equal(found, doc_string(label.value))) {
            return false;
        }
    }
    if (!text_is_empty(node_name) && !text_equal(node_name, object_name(node))) {
        return false;
    }
    const json_object *required = doc_at(pod_spec, "affinity", "nodeAffinity",
                                         "requiredDuringSchedulingIgnoredDuringExecution");
    DOC_EACH_ITEM (term, doc_at(required, "nodeSelectorTerms")) {
        if (matches_term(term.value, node)) {
            return true;
        }
    }
    return required == NULL;
}

static bool is_tolerated_for_every_daemon(const json_object *pod_spec, const char *key,
                                          const char *effect)
{
    if (!text_starts_with(key, "node.kubernetes.io/")) {
        return false;
    }
    const char *condition = key + sizeof "node.kubernetes.io/" - 1;

    if (text_equal(effect, "NoExecute")) {
        return text_equal(condition, "not-ready") || text_equal(condition, "unreachable");
    }
    return text_equal(condition, "disk-pressure") || text_equal(condition, "memory-pressure") ||
           text_equal(condition, "pid-pressure") || text_equal(condition, "unschedulable") ||
           (text_equal(condition, "network-unavailable") && doc_true_at(pod_spec, "hostNetwork"));
}

static bool is_tolerated(const json_object *pod_spec, const json_object *taint)
{
    const char *key = doc_string_at(taint, "key");
    const char *effect = doc_string_at(taint, "effect");

    DOC_EACH_ITEM (item, doc_at(pod_spec, "tolerations")) {
        if (text_equal(text_or(doc_string_at(item.value, "effect"), effect), effect) &&
            text_equal(text_or(doc_string_at(item.value, "key"), key), key) &&
            (text_equal(doc_string_at(item.value, "operator"), "Exists") ||
             text_equal(doc_string_at(item.value, "value"), doc_string_at(taint, "value")))) {
            return true;
        }
    }
    return text_equal(effect, "PreferNoSchedule") ||
           is_tolerated_for_every_daemon(pod_spec, key, effect);
}

bool scheduling_tolerates(const json_object *pod_spec, const json_object *node)
{
    DOC_EACH_ITEM (taint, doc_at(node, "spec", "taints")) {
        if (!is_tolerated(pod_spec, taint.value)) {
            return false;
        }
    }
    return true;
}
