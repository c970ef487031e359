#include "tests/unit/unit.h"

#include "model/nodes.h"

#define CPU(amount) "resources: {requests: {cpu: " amount "}}"
#define SIDECAR "restartPolicy: Always, "
#define TAINTED(key) "taints: [{key: " key ", effect: NoSchedule}], "
#define ANNOTATED(key, value) "namespace: {metadata: {annotations: {" key ": '" value "'}}}, "
#define WEB                                                                                      \
    "neighbours: [{metadata: {name: web, namespace: a}, spec: {overhead: {cpu: 1}, containers: " \
    "[{ports: [{hostPort: 80}], " CPU("1") "}]}}], "

/* The scene has a `pod`, and may have `daemon`, `class`, `namespace`, `neighbours`, and the
 * `labels` and `taints` of a node with four cores. */
static void expect(const char *scene_yaml, enum obstacle_kind kind, const char *what)
{
    AUTO_FREE char *yaml = text_format("{%s}", scene_yaml);
    AUTO_JSON json_object *scene = unit_doc_new(yaml);
    AUTO_JSON json_object *node = unit_doc_new(
        "{metadata: {name: one}, spec: {}, status: {allocatable: {cpu: 4, memory: 1Gi}}}");
    AUTO(nodes_cleanup) struct nodes *nodes = nodes_new();
    AUTO_NEEDS struct needs needs = needs_of(doc_at(scene, "pod"), doc_true_at(scene, "daemon"),
                                             doc_at(scene, "class"), doc_at(scene, "namespace"));

    doc_set(doc_at(node, "metadata"), "labels", doc_share(doc_at(scene, "labels")));
    doc_set(doc_at(node, "spec"), "taints", doc_share(doc_at(scene, "taints")));
    nodes_put(nodes, node);
    struct obstacle obstacle =
        nodes_obstacle(nodes, &needs, "one", doc_at(scene, "neighbours"), OBSTACLES_ALL);
    if (obstacle.kind != kind || !text_equal(obstacle.what, what)) {
        fail_msg("%s: found %d \"%s\"", scene_yaml, obstacle.kind, obstacle.what);
    }
}

static void fits(const char *scene_yaml)
{
    expect(scene_yaml, OBSTACLE_NONE, "");
}

static void lacks_cpu(const char *scene_yaml)
{
    expect(scene_yaml, OBSTACLE_ROOM, "cpu");
}

UNIT_TEST(a_sidecar_takes_room_beside_what_starts_after_it)
{
    fits("pod: {initContainers: [{" CPU("3") "}], containers: [{" CPU("2") "}]}");
    lacks_cpu("pod: {initContainers: [{" SIDECAR CPU("3") "}], containers: [{" CPU("2") "}]}");
    fits("pod: {initContainers: [{" CPU("3") "}, {" SIDECAR CPU("2") "}]}");
    lacks_cpu("pod: {initContainers: [{" SIDECAR CPU("2") "}, {" CPU("3") "}]}");
}

UNIT_TEST(a_limit_stands_only_for_a_request_that_is_missing)
{
    expect("pod: {containers: [{resources: {limits: {memory: 2Gi}}}]}", OBSTACLE_ROOM, "memory");
    fits("pod: {containers: [{resources: {requests: {memory: 0}, limits: {memory: 2Gi}}}]}");
}

UNIT_TEST(the_pods_own_resources_replace_those_of_its_containers)
{
    fits("pod: {" CPU("4") ", containers: [{" CPU("1") "}]}");
    lacks_cpu("pod: {" CPU("5") ", containers: [{" CPU("1") "}]}");
    lacks_cpu("pod: {resources: {limits: {cpu: 5}}, containers: [{}]}");
    fits("pod: {resources: {limits: {cpu: 5}}, containers: [{" CPU("1") "}]}");
}

UNIT_TEST(overhead_and_neighbours_take_room_too)
{
    lacks_cpu("class: {overhead: {podFixed: {cpu: 1m}}}, pod: {" CPU("4") "}");
    fits(WEB "pod: {" CPU("2") "}");
    lacks_cpu(WEB "pod: {" CPU("2001m") "}");
}

UNIT_TEST(ports_are_taken_by_what_keeps_running)
{
    const char *clash = "80/TCP with pod a/web";

    fits(WEB "pod: {containers: [{ports: [{containerPort: 80}, {hostPort: 80, protocol: UDP}]}]}");
    expect(WEB "pod: {hostNetwork: true, containers: [{ports: [{containerPort: 80}]}]}",
           OBSTACLE_PORT, clash);
    fits(WEB "pod: {initContainers: [{ports: [{hostPort: 80}]}]}");
    expect(WEB "pod: {initContainers: [{" SIDECAR "ports: [{hostPort: 80}]}]}", OBSTACLE_PORT,
           clash);
}

UNIT_TEST(supplied_tolerations_count_for_all_but_a_daemon_set)
{
#define BY_CLASS TAINTED("kata") "class: {scheduling: {tolerations: [{key: kata}]}}, pod: {}"
#define ASKING_FOR(resource) \
    TAINTED(resource) "pod: {initContainers: [{resources: {limits: {" resource ": 1}}}]}"
    fits(BY_CLASS);
    expect("daemon: true, " BY_CLASS, OBSTACLE_TAINT, "kata");
    fits(ASKING_FOR("a.io/gpu"));
    expect("daemon: true, " ASKING_FOR("a.io/gpu"), OBSTACLE_TAINT, "a.io/gpu");
    expect(ASKING_FOR("kubernetes.io/a"), OBSTACLE_TAINT, "kubernetes.io/a");
}

UNIT_TEST(a_runtime_class_and_a_namespace_impose_their_selectors)
{
#define FOR_WINDOWS "class: {scheduling: {nodeSelector: {kubernetes.io/os: windows}}}, "
    expect(FOR_WINDOWS "pod: {}", OBSTACLE_IMPOSED, RUNTIME_CLASS_KIND);
    fits(FOR_WINDOWS "labels: {kubernetes.io/os: windows}, pod: {}");
    expect("labels: {kubernetes.io/os: windows}, pod: {}", OBSTACLE_OS, "windows");
    fits(ANNOTATED(NODE_SELECTOR_ANNOTATION, "a = b, c=") "labels: {a: b, c: ''}, pod: {}");
    fits(ANNOTATED(OPENSHIFT_SELECTOR_ANNOTATION, "") "pod: {}");
    expect(ANNOTATED(NODE_SELECTOR_ANNOTATION, "a=b,c=") "labels: {a: b}, pod: {}",
           OBSTACLE_IMPOSED, NODE_SELECTOR_ANNOTATION);
    expect(ANNOTATED(OPENSHIFT_SELECTOR_ANNOTATION, "a=b") "labels: {" OPENSHIFT_NODE_LABEL
                                                           ": rhcos}, pod: {}",
           OBSTACLE_SELECTOR, OPENSHIFT_SELECTOR_ANNOTATION);
}

UNIT_TEST(a_cordon_keeps_off_all_but_a_daemon_set)
{
    expect(TAINTED("node.kubernetes.io/unschedulable") "pod: {}", OBSTACLE_CONDITION,
           "node.kubernetes.io/unschedulable");
    fits(TAINTED("node.kubernetes.io/unschedulable") "daemon: true, pod: {}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_sidecar_takes_room_beside_what_starts_after_it),
        cmocka_unit_test(a_limit_stands_only_for_a_request_that_is_missing),
        cmocka_unit_test(the_pods_own_resources_replace_those_of_its_containers),
        cmocka_unit_test(overhead_and_neighbours_take_room_too),
        cmocka_unit_test(ports_are_taken_by_what_keeps_running),
        cmocka_unit_test(supplied_tolerations_count_for_all_but_a_daemon_set),
        cmocka_unit_test(a_runtime_class_and_a_namespace_impose_their_selectors),
        cmocka_unit_test(a_cordon_keeps_off_all_but_a_daemon_set),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
