#include "model/needs.h"

#include <inttypes.h>

#include "model/tolerations.h"

/* A limit with no request stands for one. */
static const json_object *request_of(const json_object *container, const char *resource)
{
    const json_object *request = doc_at(container, "resources", "requests", resource);

    return request != NULL ? request : doc_at(container, "resources", "limits", resource);
}

/* Init containers run one by one, each beside the sidecars that were started before it. */
static double room_for(const json_object *pod_spec, const char *resource)
{
    const json_object *of_pod = request_of(pod_spec, resource);
    bool any_asks = false;
    double running = 0;
    double peak = 0;

    for (struct container each = {.pod = pod_spec}; container_next(&each);) {
        const json_object *request = request_of(each.value, resource);
        double with_it = running + quantity_amount(request);

        any_asks |= request != NULL;
        peak = with_it > peak ? with_it : peak;
        running = container_keeps_running(&each) ? with_it : running;
    }
    return any_asks && doc_at(pod_spec, "resources", "requests", resource) == NULL
               ? peak
               : quantity_amount(of_pod);
}

/* It reads as "a=b, c=d". */
static void impose_annotation(struct needs *needs, const json_object *namespace, const char *name)
{
    AUTO_FREE char *text = text_copy(object_annotation(namespace, name));

    for (char *rest = text; rest != NULL;) {
        char *pair = strsep(&rest, ",");
        bool is_equality = strchr(pair, '=') != NULL && strchr(pair, '!') == NULL;
        const char *key = strtok_r(pair, "= ", &pair);

        if (is_equality && key != NULL) {
            needs->imposed = needs->imposed != NULL ? needs->imposed : doc_object_new();
            doc_set_string(doc_ensure_object(needs->imposed, name), key,
                           text_or(strtok_r(NULL, "= ", &pair), ""));
        }
    }
}

/* Those of its RuntimeClass, and what the plugin ExtendedResourceToleration gives. */
static json_object *supplied_new(const json_object *pod_spec, const json_object *runtime_class)
{
    json_object *supplied = doc_array_new();

    doc_append_all(supplied, doc_array_at(runtime_class, "scheduling", "tolerations"));
    for (struct container each = {.pod = pod_spec}; container_next(&each);) {
        /* An extended resource always has a limit. */
        DOC_EACH_MEMBER (limit, doc_at(each.value, "resources", "limits")) {
            if (strchr(limit.key, '/') != NULL && strstr(limit.key, "kubernetes.io/") == NULL) {
                doc_append(supplied, toleration_new(limit.key, NULL, "NoSchedule"));
            }
        }
    }
    return supplied;
}

struct needs needs_of(const json_object *pod_spec, bool is_daemon, const json_object *runtime_class,
                      const json_object *namespace)
{
    const json_object *selector = doc_object_at(runtime_class, "scheduling", "nodeSelector");
    struct needs needs = {pod_spec, is_daemon, .runtime_class = doc_share(runtime_class)};

    if (!doc_is_empty(selector)) {
        needs.imposed = doc_object_new();
        doc_set(needs.imposed, RUNTIME_CLASS_KIND, doc_share(selector));
    }
    if (doc_at(namespace, "metadata", "annotations") != NULL) {
        impose_annotation(&needs, namespace, NODE_SELECTOR_ANNOTATION);
        impose_annotation(&needs, namespace, OPENSHIFT_SELECTOR_ANNOTATION);
    }
    needs.supplied = is_daemon ? NULL : supplied_new(pod_spec, runtime_class);
    return needs;
}

void needs_done(struct needs *needs)
{
    json_object_put(needs->runtime_class);
    json_object_put(needs->imposed);
    json_object_put(needs->supplied);
}

struct needs needs_view(const struct needs *needs, const json_object *pod_spec)
{
    struct needs view = *needs;

    view.spec = pod_spec;
    return view;
}

struct amounts needs_room(const struct needs *needs)
{
    /* A stored pod has its RuntimeClass's overhead as its own. */
    struct amounts room = quantity_amounts(
        needs->runtime_class != NULL ? doc_at(needs->runtime_class, "overhead", "podFixed")
                                     : doc_at(needs->spec, "overhead"));

    room.cpu += room_for(needs->spec, "cpu");
    room.memory += room_for(needs->spec, "memory");
    return room;
}

void needs_append_selection(const struct needs *needs, struct text *out)
{
    const json_object *parts[] = {doc_at(needs->spec, "nodeName"),
                                  doc_at(needs->spec, "nodeSelector"),
                                  scheduling_required_affinity(needs->spec)};

    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        text_append(out, parts[i] != NULL ? doc_print(parts[i]) : "");
        text_append(out, "\n");
    }
    text_append(out, needs->imposed != NULL ? doc_print(needs->imposed) : "");
}

json_object *needs_host_ports_new(const json_object *pod_spec)
{
    /* On the host's network, the API server makes a host port of each port of a pod. */
    const char *field = doc_true_at(pod_spec, "hostNetwork") ? "containerPort" : "hostPort";
    json_object *ports = NULL;

    for (struct container each = {.pod = pod_spec}; container_next(&each);) {
        DOC_EACH_ITEM (port, doc_at(each.value, "ports")) {
            if (doc_int_at(port.value, field) > 0 && container_keeps_running(&each)) {
                AUTO_FREE char *name =
                    text_format("%" PRId64 "/%s", doc_int_at(port.value, field),
                                text_or(doc_string_at(port.value, "protocol"), "TCP"));

                ports = ports != NULL ? ports : doc_array_new();
                doc_append(ports, doc_string_new(name));
            }
        }
    }
    return ports;
}

bool needs_host_port(const json_object *pod_spec)
{
    AUTO_JSON json_object *ports = needs_host_ports_new(pod_spec);

    return ports != NULL;
}
