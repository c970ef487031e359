#include "policy/rules/toleration/crowding.h"

#include "policy/pods.h"

enum {
    MOST_NODES = 20, /* each takes a request, while the writer waits */
    MOST_TOLD = 3,
};

static const struct shape container_shape[] = {
    {"ports", NULL}, {"resources", NULL}, {"restartPolicy", NULL}, {0}};
static const struct shape neighbour_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"namespace", NULL})},
    {"spec", SHAPE({"hostNetwork", NULL}, {"resources", NULL}, {"overhead", NULL},
                   {"affinity", SHAPE({"nodeAffinity", NULL})}, {"containers", container_shape},
                   {"initContainers", container_shape})},
    {"status", SHAPE({"phase", NULL}, {"conditions", SHAPE({"type", NULL}, {"reason", NULL})})},
    {0},
};

static bool has_not_ended(const void *unused, const json_object *pod)
{
    const char *phase = doc_string_at(pod, "status", "phase");

    (void)unused;
    return !text_equal(phase, "Succeeded") && !text_equal(phase, "Failed");
}

static bool is_waiting(const void *unused, const json_object *pod)
{
    (void)unused;
    return pods_is_unschedulable(pod);
}

static json_object *pods_on_new(const struct subject *subject, const char *node)
{
    AUTO_FREE char *selector = text_format("spec.nodeName=%s", node);
    struct list_query query = {{"", "v1", .kind = "Pod"},
                               .accepts = node[0] != '\0' ? has_not_ended : is_waiting,
                               .shape = neighbour_shape,
                               .field_selector = selector,
                               .age = AGE_RECENT};

    return lookup_list_new(subject->lookup, &query);
}

json_object *crowding_waiting_pods_new(const struct subject *subject)
{
    return pods_on_new(subject, "");
}

bool crowding_may_matter(const json_object *pod_spec)
{
    return !text_is_empty(doc_string_at(pod_spec, "priorityClassName")) ||
           needs_host_port(pod_spec);
}

void crowding_describe(const struct advice *advice, struct text *out)
{
    const struct subject *subject = advice->subject;
    struct nodes *nodes = subject_nodes(subject);

    if (nodes == NULL || !crowding_may_matter(advice->ledger.own)) {
        return;
    }
    AUTO_JSON json_object *before = ledger_pod_new(&advice->ledger, advice->ledger.kept);
    AUTO_JSON json_object *after = ledger_pod_new(&advice->ledger, advice->wanted);
    struct needs now = needs_view(&advice->needs, before);
    struct needs then = needs_view(&advice->needs, after);
    AUTO_JSON json_object *difference = nodes_compare_new(nodes, &now, &then, MOST_NODES);
    const json_object *names = doc_at(difference, "lacking", "names");
    size_t gained = (size_t)doc_int_at(difference, "lacking", "count");
    bool may_preempt = !text_is_empty(doc_string_at(after, "priorityClassName"));
    size_t read = 0;

    for (size_t told = 0; read < doc_count(names) && told < MOST_TOLD; read++) {
        const char *name = doc_string(doc_item(names, read));
        AUTO_JSON json_object *neighbours = pods_on_new(subject, name);

        if (neighbours == NULL) {
            break;
        }
        struct obstacle obstacle = nodes_obstacle(
            nodes, &then, name, neighbours, OBSTACLE_PORT | (may_preempt ? OBSTACLE_ROOM : 0));
        if (obstacle.kind == OBSTACLE_PORT) {
            text_printf(out, "; on %s it would clash on host port %s", name, obstacle.what);
        } else if (obstacle.kind == OBSTACLE_ROOM) {
            text_printf(out, "; on %s it may preempt another pod, for lack of room", name);
        }
        told += obstacle.kind != OBSTACLE_NONE;
    }
    if (read < gained) {
        text_printf(out, "; on %zu nodes that were not looked at it may %s", gained - read,
                    needs_host_port(after) ? "clash on a host port" : "preempt another pod");
    }
}
