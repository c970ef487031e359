#include "model/scheduling.h"

#include <inttypes.h>
#include <stdlib.h>

#include "model/container.h"
#include "model/tolerations.h"

bool scheduling_parse_integer(const char *text, long long *out)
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
        return scheduling_parse_integer(found, &number) &&
               scheduling_parse_integer(doc_string(doc_item(values, 0)), &bound) &&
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

void scheduling_append_selection(const json_object *pod_spec, struct text *out)
{
    const json_object *parts[] = {doc_at(pod_spec, "nodeName"), doc_at(pod_spec, "nodeSelector"),
                                  scheduling_required_affinity(pod_spec)};

    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        text_append(out, parts[i] != NULL ? doc_print(parts[i]) : "");
        text_append(out, "\n");
    }
}

json_object *scheduling_selection_new(const json_object *pod_spec)
{
    json_object *selecting = doc_object_new();
    const json_object *required = scheduling_required_affinity(pod_spec);

    for (const char *const *field = DOC_PATH("nodeName", "nodeSelector"); *field != NULL; field++) {
        if (doc_at(pod_spec, *field) != NULL) {
            doc_set(selecting, *field, doc_share(doc_at(pod_spec, *field)));
        }
    }
    if (required != NULL) {
        doc_set(doc_ensure_object(doc_ensure_object(selecting, "affinity"), "nodeAffinity"),
                "requiredDuringSchedulingIgnoredDuringExecution", doc_share(required));
    }
    return selecting;
}

static bool is_tolerated_for_every_daemon(const json_object *pod_spec, const struct taint *taint)
{
    if (!text_starts_with(taint->key, "node.kubernetes.io/")) {
        return false;
    }
    const char *condition = taint->key + sizeof "node.kubernetes.io/" - 1;

    if (text_equal(taint->effect, "NoExecute")) {
        return text_equal(condition, "not-ready") || text_equal(condition, "unreachable");
    }
    return text_equal(condition, "disk-pressure") || text_equal(condition, "memory-pressure") ||
           text_equal(condition, "pid-pressure") || text_equal(condition, "unschedulable") ||
           (text_equal(condition, "network-unavailable") && doc_true_at(pod_spec, "hostNetwork"));
}

bool scheduling_tolerates_taint(const json_object *pod_spec, const json_object *tolerations,
                                const struct taint *taint)
{
    /* The first that matches decides, even if it has a time limit and a later one has none. */
    DOC_EACH_ITEM (item, tolerations) {
        if (toleration_matches(item.value, taint)) {
            return !text_equal(taint->effect, "NoExecute") || !toleration_is_timed(item.value);
        }
    }
    return text_equal(taint->effect, "PreferNoSchedule") ||
           is_tolerated_for_every_daemon(pod_spec, taint);
}

const struct taint *scheduling_obstacle(const json_object *pod_spec, const json_object *tolerations,
                                        const struct node_class *class)
{
    for (size_t i = 0; i < class->taint_count; i++) {
        if (!scheduling_tolerates_taint(pod_spec, tolerations, &class->taints[i])) {
            return &class->taints[i];
        }
    }
    return NULL;
}

const struct taint *scheduling_evictor(const json_object *pod_spec, const struct node_class *class)
{
    for (size_t i = 0; i < class->taint_count; i++) {
        const struct taint *taint = &class->taints[i];

        if (taint_evicts(taint) &&
            !scheduling_tolerates_taint(pod_spec, doc_at(pod_spec, "tolerations"), taint) &&
            !taint->is_passing) {
            return taint;
        }
    }
    return NULL;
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

static bool selects_an_os(const json_object *pod_spec, bool or_shuns_windows)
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

bool scheduling_selects_an_os(const json_object *pod_spec)
{
    return selects_an_os(pod_spec, true);
}

const char *scheduling_unfitness(const json_object *pod_spec, const struct node_class *class)
{
    if (class->is_virtual) {
        return "virtual";
    }
    bool runs = class->os[0] == '\0' ||
                text_equal(class->os, text_or(doc_string_at(pod_spec, "os", "name"), "linux")) ||
                selects_an_os(pod_spec, false);
    return runs ? NULL : class->os;
}

struct amounts scheduling_asked(const json_object *pod_spec)
{
    struct amounts asked = {0};

    DOC_EACH_ITEM (container, doc_at(pod_spec, "containers")) {
        struct amounts requests =
            quantity_amounts(doc_at(container.value, "resources", "requests"));
        struct amounts limits = quantity_amounts(doc_at(container.value, "resources", "limits"));

        asked.cpu += requests.cpu > 0 ? requests.cpu : limits.cpu;
        asked.memory += requests.memory > 0 ? requests.memory : limits.memory;
    }
    return asked;
}

bool scheduling_has_room(struct amounts allocatable, struct amounts asked)
{
    return (allocatable.cpu == 0 || asked.cpu <= allocatable.cpu) &&
           (allocatable.memory == 0 || asked.memory <= allocatable.memory);
}

bool scheduling_fits(const json_object *pod_spec, bool is_daemon, const struct node_class *class)
{
    const json_object *tolerations = doc_at(pod_spec, "tolerations");

    for (size_t i = 0; i < class->taint_count; i++) {
        const struct taint *taint = &class->taints[i];
        bool is_tolerated = text_equal(taint->effect, "PreferNoSchedule") ||
                            (is_daemon && is_tolerated_for_every_daemon(pod_spec, taint));

        DOC_EACH_ITEM (item, tolerations) {
            is_tolerated = is_tolerated || toleration_matches(item.value, taint);
        }
        if (!is_tolerated) {
            return false;
        }
    }
    return scheduling_unfitness(pod_spec, class) == NULL || (!is_daemon && class->is_virtual);
}

json_object *scheduling_host_ports_new(const json_object *pod_spec)
{
    /* On the host's network, the API server makes a host port of each port of a pod. */
    const char *field = doc_true_at(pod_spec, "hostNetwork") ? "containerPort" : "hostPort";
    json_object *ports = doc_array_new();

    for (struct container each = {.pod = pod_spec}; container_next(&each);) {
        DOC_EACH_ITEM (port, doc_at(each.value, "ports")) {
            if (doc_int_at(port.value, field) > 0) {
                AUTO_FREE char *name =
                    text_format("%" PRId64 "/%s", doc_int_at(port.value, field),
                                text_or(doc_string_at(port.value, "protocol"), "TCP"));

                doc_append(ports, doc_string_new(name));
            }
        }
    }
    return ports;
}

bool scheduling_takes_host_port(const json_object *pod_spec)
{
    AUTO_JSON json_object *ports = scheduling_host_ports_new(pod_spec);

    return !doc_is_empty(ports);
}

bool scheduling_repels(const json_object *term, const json_object *labels)
{
    const json_object *selector = doc_at(term, "labelSelector");
    bool repels = selector != NULL;

    DOC_EACH_MEMBER (label, doc_at(selector, "matchLabels")) {
        repels &= doc_equal(label.value, doc_at(labels, label.key));
    }
    DOC_EACH_ITEM (item, doc_at(selector, "matchExpressions")) {
        repels &= scheduling_satisfies(
            item.value, doc_string_at(labels, text_or(doc_string_at(item.value, "key"), "")));
    }
    return repels;
}
