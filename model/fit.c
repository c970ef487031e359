#include "model/fit.h"

#include <stdio.h>

#include "model/tolerations.h"

/* A label that a NodePool leaves open may come from the cloud, or from a program on the node. */
static const char *unmet_label(const json_object *selector, const struct node *node)
{
    DOC_EACH_MEMBER (label, selector) {
        const char *value = node_label(node, label.key);

        if (value != NULL ? !text_equal(value, doc_string(label.value)) : !node->is_pool) {
            return label.key;
        }
    }
    return NULL;
}

static bool meets(const json_object *term, const struct node *node)
{
    const json_object *expressions = doc_at(term, "matchExpressions");
    const json_object *fields = doc_at(term, "matchFields");
    bool is_met = doc_count(expressions) + doc_count(fields) > 0;

    DOC_EACH_ITEM (item, expressions) {
        const char *value = node_label(node, text_or(doc_string_at(item.value, "key"), ""));

        is_met &= (value == NULL && node->is_pool) || scheduling_satisfies(item.value, value);
    }
    DOC_EACH_ITEM (item, fields) {
        is_met &= node->is_pool || scheduling_satisfies(item.value, node->name);
    }
    return is_met;
}

static const char *unmet_imposed(const struct needs *needs, const struct node *node,
                                 bool only_of_namespace)
{
    DOC_EACH_MEMBER (selector, needs->imposed) {
        if (!(only_of_namespace && text_equal(selector.key, RUNTIME_CLASS_KIND)) &&
            unmet_label(selector.value, node) != NULL) {
            return selector.key;
        }
    }
    return NULL;
}

static const char *unmet_selector(const struct needs *needs, const struct node *node)
{
    const json_object *required = scheduling_required_affinity(needs->spec);
    const char *name = doc_string_at(needs->spec, "nodeName");
    const char *unmet = unmet_label(doc_at(needs->spec, "nodeSelector"), node);
    bool is_met = required == NULL;

    DOC_EACH_ITEM (term, doc_at(required, "nodeSelectorTerms")) {
        is_met = is_met || meets(term.value, node);
    }
    if (!text_is_empty(name) && (node->is_pool || !text_equal(name, node->name))) {
        return "nodeName";
    }
    if (unmet == NULL && node_label(node, OPENSHIFT_NODE_LABEL) != NULL) {
        unmet = unmet_imposed(needs, node, true);
    }
    return is_met ? unmet : "affinity";
}

static bool is_condition(const json_object *pod_spec, const struct taint *taint)
{
    if (!text_starts_with(taint->key, "node.kubernetes.io/")) {
        return false;
    }
    const char *condition = taint->key + sizeof "node.kubernetes.io/" - 1;

    if (taint_evicts(taint)) {
        return text_equal(condition, "not-ready") || text_equal(condition, "unreachable");
    }
    return text_equal(condition, "disk-pressure") || text_equal(condition, "memory-pressure") ||
           text_equal(condition, "pid-pressure") || text_equal(condition, "unschedulable") ||
           (text_equal(condition, "network-unavailable") && doc_true_at(pod_spec, "hostNetwork"));
}

bool fit_tolerates(const struct needs *needs, const json_object *tolerations,
                   const struct taint *taint)
{
    const json_object *lists[] = {tolerations_for_key(tolerations, taint->key), needs->supplied};

    /* The first that matches decides, even if it has a time limit and a later one has none. */
    for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
        DOC_EACH_ITEM (item, lists[i]) {
            if (toleration_matches(item.value, taint)) {
                return !taint_evicts(taint) || !toleration_is_timed(item.value);
            }
        }
    }
    return text_equal(taint->effect, "PreferNoSchedule") ||
           (needs->is_daemon && is_condition(needs->spec, taint));
}

const struct taint *fit_taint(const struct needs *needs, const json_object *tolerations,
                              const struct node_class *class)
{
    for (size_t i = 0; i < class->taint_count; i++) {
        if (!fit_tolerates(needs, tolerations, &class->taints[i])) {
            return &class->taints[i];
        }
    }
    return NULL;
}

const struct taint *fit_evictor(const struct needs *needs, const struct node_class *class)
{
    ARRAY_EACH (taint, class->taints, class->taint_count) {
        if (taint_evicts(taint) && !taint->is_passing &&
            !fit_tolerates(needs, doc_at(needs->spec, "tolerations"), taint)) {
            return taint;
        }
    }
    return NULL;
}

const char *fit_unfitness(const struct needs *needs, const struct node_class *class)
{
    if (class->is_virtual) {
        return needs->is_daemon ? "virtual" : NULL;
    }
    bool runs = class->os[0] == '\0' ||
                text_equal(class->os, text_or(doc_string_at(needs->spec, "os", "name"), "linux")) ||
                scheduling_selects_an_os(needs->spec, false);

    DOC_EACH_MEMBER (selector, needs->imposed) {
        runs |= text_equal(doc_string_at(selector.value, "kubernetes.io/os"), class->os);
    }
    return runs ? NULL : class->os;
}

const char *fit_shortage(struct amounts room, const struct node *node)
{
    struct amounts has = node->allocatable;

    return has.cpu > 0 && room.cpu > has.cpu            ? "cpu"
           : has.memory > 0 && room.memory > has.memory ? "memory"
                                                        : NULL;
}

/* Unless `what` is NULL, or there is one already. */
static void note(struct obstacle *obstacle, enum obstacle_kind kind, const char *what)
{
    if (what != NULL && obstacle->kind == OBSTACLE_NONE) {
        obstacle->kind = kind;
        snprintf(obstacle->what, sizeof obstacle->what, "%s", what);
    }
}

char *fit_shared_port_new(const struct needs *needs, const json_object *other_pod)
{
    AUTO_JSON json_object *taken = needs_host_ports_new(doc_at(other_pod, "spec"));
    AUTO_JSON json_object *ports = taken != NULL ? needs_host_ports_new(needs->spec) : NULL;

    DOC_EACH_ITEM (port, taken) {
        if (doc_has_string(ports, doc_string(port.value))) {
            return text_copy(doc_string(port.value));
        }
    }
    return NULL;
}

static char *clash_new(const struct needs *needs, const json_object *neighbours)
{
    DOC_EACH_ITEM (neighbour, neighbours) {
        AUTO_FREE char *port = fit_shared_port_new(needs, neighbour.value);

        if (port != NULL) {
            return text_format("%s with pod %s/%s", port,
                               text_or(object_namespace(neighbour.value), ""),
                               object_name(neighbour.value));
        }
    }
    return NULL;
}

static struct amounts room_beside(const struct needs *needs, const json_object *neighbours)
{
    struct amounts room = needs_room(needs);

    DOC_EACH_ITEM (neighbour, neighbours) {
        struct amounts its = needs_room(&(struct needs){.spec = doc_at(neighbour.value, "spec")});

        room.cpu += its.cpu;
        room.memory += its.memory;
    }
    return room;
}

struct obstacle fit_obstacle(const struct needs *needs, const struct node *node,
                             const json_object *neighbours, unsigned sought)
{
    const struct node_class *class = node->class;
    AUTO_FREE char *clash = (sought & OBSTACLE_PORT) != 0 ? clash_new(needs, neighbours) : NULL;
    struct obstacle obstacle = {0};

    if ((sought & OBSTACLE_SELECTOR) != 0) {
        note(&obstacle, OBSTACLE_SELECTOR, unmet_selector(needs, node));
    }
    if ((sought & OBSTACLE_IMPOSED) != 0) {
        note(&obstacle, OBSTACLE_IMPOSED, unmet_imposed(needs, node, false));
    }
    ARRAY_EACH (taint, class->taints, class->taint_count) {
        enum obstacle_kind kind =
            is_condition(needs->spec, taint) ? OBSTACLE_CONDITION : OBSTACLE_TAINT;

        if ((sought & kind) != 0 &&
            !fit_tolerates(needs, doc_at(needs->spec, "tolerations"), taint)) {
            note(&obstacle, kind, taint->key);
        }
    }
    if ((sought & OBSTACLE_OS) != 0) {
        note(&obstacle, OBSTACLE_OS, fit_unfitness(needs, class));
    }
    note(&obstacle, OBSTACLE_PORT, clash);
    if ((sought & OBSTACLE_ROOM) != 0) {
        note(&obstacle, OBSTACLE_ROOM, fit_shortage(room_beside(needs, neighbours), node));
    }
    return obstacle;
}
