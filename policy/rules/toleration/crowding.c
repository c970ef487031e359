#include "policy/rules/toleration/crowding.h"

#include "policy/pods.h"

enum {
    MOST_NODES = 20, /* each takes a request, while the writer waits */
    MOST_TOLD = 3,
};

static const struct shape container_shape[] = {{"ports", NULL}, {"resources", NULL}, {0}};
static const struct shape neighbour_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"namespace", NULL})},
    {"spec", SHAPE({"hostNetwork", NULL}, {"affinity", SHAPE({"nodeAffinity", NULL})},
                   {"containers", container_shape}, {"initContainers", container_shape})},
    {"status", SHAPE({"phase", NULL}, {"conditions", SHAPE({"type", NULL}, {"reason", NULL})})},
    {0},
};

struct gained {
    json_object *names;
    size_t count;
};

static void note_gained(void *context, const char *name, bool runs_already, size_t count)
{
    struct gained *gained = context;

    if (!runs_already) {
        doc_append(gained->names, doc_string_new(name));
        gained->count = count;
    }
}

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

char *crowding_shared_port_new(const json_object *pod_spec, const json_object *other_pod)
{
    AUTO_JSON json_object *ports = scheduling_host_ports_new(pod_spec);
    AUTO_JSON json_object *taken = scheduling_host_ports_new(doc_at(other_pod, "spec"));

    DOC_EACH_ITEM (port, taken) {
        if (doc_has_string(ports, doc_string(port.value))) {
            return text_copy(doc_string(port.value));
        }
    }
    return NULL;
}

/* What the pod would do on that node, as a clause; or NULL. */
static char *trouble_new(const json_object *pod, const json_object *neighbours,
                         struct amounts allocatable)
{
    struct amounts asked = scheduling_asked(pod);

    DOC_EACH_ITEM (neighbour, neighbours) {
        AUTO_FREE char *port = crowding_shared_port_new(pod, neighbour.value);
        struct amounts its = scheduling_asked(doc_at(neighbour.value, "spec"));

        if (port != NULL) {
            return text_format("would clash on host port %s with pod %s/%s", port,
                               text_or(object_namespace(neighbour.value), ""),
                               object_name(neighbour.value));
        }
        asked.cpu += its.cpu;
        asked.memory += its.memory;
    }
    return !text_is_empty(doc_string_at(pod, "priorityClassName")) &&
                   !scheduling_has_room(allocatable, asked)
               ? text_copy("may preempt another pod, for lack of room")
               : NULL;
}

bool crowding_may_matter(const json_object *pod_spec)
{
    return !text_is_empty(doc_string_at(pod_spec, "priorityClassName")) ||
           scheduling_takes_host_port(pod_spec);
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
    AUTO_JSON json_object *names = doc_array_new();
    struct gained gained = {.names = names};
    bool has_port = scheduling_takes_host_port(after);
    size_t read = 0;
    size_t told = 0;

    nodes_compare(nodes, before, after, MOST_NODES, note_gained, &gained);
    for (; read < doc_count(names) && told < MOST_TOLD; read++) {
        const char *name = doc_string(doc_item(names, read));
        AUTO_JSON json_object *neighbours = pods_on_new(subject, name);

        if (neighbours == NULL) {
            break;
        }
        AUTO_FREE char *trouble = trouble_new(after, neighbours, nodes_allocatable(nodes, name));
        if (trouble != NULL) {
            text_printf(out, "; on %s it %s", name, trouble);
            told++;
        }
    }
    if (read < gained.count) {
        text_printf(out, "; on %zu nodes that were not looked at it may %s", gained.count - read,
                    has_port ? "clash on a host port" : "preempt another pod");
    }
}
