#include "controller/node_readers.h"

#include "tests/unit/unit.h"

#define NODE(name, pool, taint) \
    "{metadata: {name: " name ", labels: {pool: " pool "}}, spec: {taints: [" taint "]}}"
#define GPU "{key: gpu, effect: NoSchedule}"
#define IN_POOL_B                                                                \
    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: " \
    "{nodeSelectorTerms: "                                                       \
    "[{matchExpressions: [{key: pool, operator: In, values: [b]}]}]}}}"

static void put(struct nodes *nodes, const char *yaml)
{
    AUTO_JSON json_object *node = unit_doc_new(yaml);

    nodes_put(nodes, node);
}

static void subscribe(struct readers *readers, const char *reader, const char *key)
{
    AUTO(table_done) struct table keys = {0};

    table_put(&keys, key, NULL);
    readers_set(readers, reader, &keys);
}

static const char *noted(struct node_readers *rounds, struct nodes *nodes, const char *pod_yaml)
{
    AUTO_JSON json_object *pod = unit_doc_new(pod_yaml);
    struct needs needs = {pod, .imposed = doc_at(pod, "imposed")};
    AUTO_NODE_SELECTION struct node_selection selection = nodes_select(nodes, &needs);

    return node_readers_note(rounds, &needs, &selection);
}

static void expect_woken(struct nodes *nodes, const char *change, const char *wanted)
{
    AUTO(readers_done) struct readers readers = {0};
    AUTO(queue_done) struct queue found = {0};
    AUTO(node_readers_done) struct node_readers rounds = {0};
    AUTO_TEXT struct text woken = {0};

    subscribe(&readers, "all", STORE_NODES_KEY);
    subscribe(&readers, "a", noted(&rounds, nodes, "nodeSelector: {pool: a}"));
    subscribe(&readers, "b", noted(&rounds, nodes, IN_POOL_B));
    subscribe(
        &readers, "c",
        noted(&rounds, nodes, "{nodeSelector: {pool: c}, imposed: {RuntimeClass: {kata: ''}}}"));
    put(nodes, change);
    node_readers_wake(&rounds, &readers, nodes, 0, &found);
    for (char *key; (key = queue_pop(&found, INT64_MAX - 1)) != NULL; free(key)) {
        text_printf(&woken, "%s ", key);
    }
    assert_string_equal(woken.data, wanted);
}

UNIT_TEST(a_selection_is_judged_again_only_when_its_classes_of_nodes_change)
{
    AUTO(nodes_cleanup) struct nodes *nodes = nodes_new();

    expect_woken(nodes, NODE("one", "a", ""), "a all ");
    expect_woken(nodes, NODE("two", "a", ""), "all ");
    expect_woken(nodes, NODE("two", "a", GPU), "a all ");
    expect_woken(nodes, NODE("three", "a", GPU), "all ");
    expect_woken(nodes, NODE("three", "b", GPU), "b all ");
    expect_woken(nodes, NODE("two", "b", GPU), "a all ");
    expect_woken(nodes, NODE("four", "c", ""), "c all ");
    expect_woken(nodes, NODE("four", "c, kata: ''", ""), "c all ");
}

UNIT_TEST(a_change_after_a_calm_is_soon_judged_and_later_ones_wait_for_each_other)
{
    AUTO(readers_done) struct readers readers = {0};
    AUTO(queue_done) struct queue found = {0};
    struct node_readers rounds = {0};

    node_readers_note_change(&rounds, 10000);
    node_readers_note_change(&rounds, 10100);
    assert_int_equal(node_readers_next_ms(&rounds), 10200);
    node_readers_wake(&rounds, &readers, NULL, 10200, &found);
    assert_int_equal(node_readers_next_ms(&rounds), INT64_MAX);
    node_readers_note_change(&rounds, 10300);
    assert_int_equal(node_readers_next_ms(&rounds), 12200);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_selection_is_judged_again_only_when_its_classes_of_nodes_change),
        cmocka_unit_test(a_change_after_a_calm_is_soon_judged_and_later_ones_wait_for_each_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
