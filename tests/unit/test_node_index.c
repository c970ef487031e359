/* Holds the answers of the indexed nodes against what fit_obstacle says of every node. */
#include "model/nodes.h"

#include "base/table.h"
#include "tests/unit/unit.h"

enum {
    SLOTS = 200, /* more than three words of a set */
    ROUNDS = 40,
    CHANGES_A_ROUND = 40,
    PODS_A_ROUND = 15,
};

struct fleet {
    struct nodes *indexed;
    json_object *plain[SLOTS];
};

static const char *any_of(const char *const *words)
{
    size_t count = 0;

    while (words[count] != NULL) {
        count++;
    }
    return words[unit_random_below(count)];
}

static const char *any_key(void)
{
    return any_of(DOC_PATH("zone", "cores", "role", OPENSHIFT_NODE_LABEL));
}

static const char *any_value(void)
{
    return any_of(DOC_PATH("", "a", "2", "8", "16"));
}

static json_object *node_new(size_t slot)
{
    AUTO_FREE char *yaml = text_format(
        "{metadata: {name: n%zu, labels: {host: n%zu}}, status: {allocatable: {cpu: '%zu'}}, "
        "spec: {taints: [%s]}}",
        slot, slot, 1 + unit_random_below(4),
        any_of(DOC_PATH("", "", "{key: a, effect: NoSchedule}", "{key: b, effect: NoExecute}")));
    json_object *node = unit_doc_new(yaml);

    for (size_t i = unit_random_below(4); i > 0; i--) {
        const char *key = any_key();

        doc_set_string(doc_at(node, "metadata", "labels"), key, any_value());
    }
    return node;
}

static void append_term(struct text *out)
{
    text_append(out, "{matchExpressions: [");
    for (size_t i = unit_random_below(3); i > 0; i--) {
        text_printf(out, "{key: %s, ", unit_random_below(4) == 0 ? "host" : any_key());
        text_printf(out, "operator: %s, ",
                    any_of(DOC_PATH("In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt")));
        text_printf(out, "values: ['%s', ", any_value());
        text_printf(out, "n%zu]}, ", unit_random_below(SLOTS));
    }
    text_append(out, "], matchFields: [");
    if (unit_random_below(5) == 0) {
        text_printf(out, "{key: metadata.name, operator: %s, ", any_of(DOC_PATH("In", "NotIn")));
        text_printf(out, "values: [n%zu]}", unit_random_below(SLOTS));
    }
    text_append(out, "]}, ");
}

static json_object *pod_new(void)
{
    AUTO_TEXT struct text yaml = {0};

    text_printf(&yaml, "{containers: [{resources: {requests: {cpu: '%zu'}}}], ",
                unit_random_below(5));
    text_printf(&yaml, "tolerations: [%s], ",
                any_of(DOC_PATH("", "{key: a}", "{operator: Exists}")));
    if (unit_random_below(3) == 0) {
        text_printf(&yaml, "nodeSelector: {%s: ", any_key());
        text_printf(&yaml, "'%s'}, ", any_value());
    }
    if (unit_random_below(3) == 0) {
        text_printf(&yaml, "imposed: {%s: {",
                    any_of(DOC_PATH(RUNTIME_CLASS_KIND, OPENSHIFT_SELECTOR_ANNOTATION)));
        text_printf(&yaml, "zone: '%s'}}, ", any_value());
    }
    if (unit_random_below(10) == 0) {
        text_printf(&yaml, "nodeName: n%zu, ", unit_random_below(SLOTS));
    }
    if (unit_random_below(4) != 0) {
        text_append(&yaml,
                    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: "
                    "{nodeSelectorTerms: [");
        for (size_t i = 1 + unit_random_below(2); i > 0; i--) {
            append_term(&yaml);
        }
        text_append(&yaml, "]}}}");
    }
    text_append(&yaml, "}");
    return unit_doc_new(yaml.data);
}

static bool is_free_of(const struct fleet *fleet, const struct needs *pod, const json_object *node,
                       unsigned sought)
{
    return nodes_obstacle(fleet->indexed, pod, object_name(node), NULL, sought).kind ==
           OBSTACLE_NONE;
}

static size_t count_selected(struct nodes *nodes, const struct needs *pod, bool with_barred)
{
    AUTO_NODE_SELECTION struct node_selection selection = nodes_select(nodes, pod);
    size_t count = 0;

    for (size_t i = 0; i < selection.count; i++) {
        count += with_barred || !selection.groups[i].is_barred ? selection.groups[i].count : 0;
    }
    return count;
}

/* Returns how many nodes run only one of the two. */
static size_t compare(const struct fleet *fleet, const json_object *spec,
                      const json_object *other_spec)
{
    struct needs pod = {spec, .imposed = doc_at(spec, "imposed")};
    struct needs other = {other_spec, .imposed = doc_at(other_spec, "imposed")};
    AUTO_JSON json_object *difference = nodes_compare_new(fleet->indexed, &pod, &other, SLOTS);
    AUTO(table_done) struct table zones = {0};
    size_t counts[2] = {0};
    size_t selected = 0;
    size_t open = 0;

    for (size_t slot = 0; slot < SLOTS; slot++) {
        const json_object *node = fleet->plain[slot];

        if (node == NULL) {
            continue;
        }
        bool runs_first = is_free_of(fleet, &pod, node, OBSTACLES_TO_PLACING | OBSTACLE_IMPOSED);
        if (runs_first !=
            is_free_of(fleet, &other, node, OBSTACLES_TO_PLACING | OBSTACLE_IMPOSED)) {
            assert_true(
                doc_has_string(doc_at(difference, runs_first ? "surplus" : "lacking", "names"),
                               object_name(node)));
            counts[runs_first]++;
        }
        if (is_free_of(fleet, &pod, node, OBSTACLES_ALL)) {
            table_put(&zones, text_or(object_label(node, "zone"), object_name(node)), NULL);
        }
        selected += is_free_of(fleet, &pod, node, OBSTACLE_SELECTOR);
        open += is_free_of(fleet, &pod, node, OBSTACLE_SELECTOR | OBSTACLE_IMPOSED);
    }
    assert_int_equal(doc_int_at(difference, "lacking", "count"), counts[false]);
    assert_int_equal(doc_int_at(difference, "surplus", "count"), counts[true]);
    assert_int_equal(nodes_count_places(fleet->indexed, &pod, "zone", SLOTS), table_count(&zones));
    assert_true(pod.imposed != NULL || nodes_selects_any(fleet->indexed, spec) == (selected > 0));
    assert_int_equal(count_selected(fleet->indexed, &pod, true), selected);
    assert_int_equal(count_selected(fleet->indexed, &pod, false), open);
    return counts[false] + counts[true];
}

static void change(struct fleet *fleet, bool removes)
{
    size_t slot = unit_random_below(SLOTS);
    AUTO_JSON json_object *before = STEAL(fleet->plain[slot]);

    if (!removes) {
        fleet->plain[slot] = node_new(slot);
        nodes_put(fleet->indexed, fleet->plain[slot]);
    } else if (before != NULL) {
        AUTO_FREE char *key = text_format("/Node//%s", object_name(before));

        assert_true(nodes_remove(fleet->indexed, key));
    }
}

UNIT_TEST(the_index_agrees_with_a_walk_while_nodes_come_change_and_go)
{
    struct fleet fleet = {.indexed = nodes_new()};
    size_t differences = 0;

    for (size_t round = 0; round < ROUNDS; round++) {
        for (size_t i = 0; i < CHANGES_A_ROUND; i++) {
            change(&fleet, unit_random_below(10) < (round % 20 < 14 ? 1 : 9));
        }
        for (size_t i = 0; i < PODS_A_ROUND; i++) {
            AUTO_JSON json_object *pod = pod_new();
            AUTO_JSON json_object *other = pod_new();

            differences += compare(&fleet, pod, other);
        }
    }
    assert_in_range(differences, ROUNDS * PODS_A_ROUND, SIZE_MAX);
    for (size_t slot = 0; slot < SLOTS; slot++) {
        json_object_put(fleet.plain[slot]);
    }
    nodes_free(fleet.indexed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_index_agrees_with_a_walk_while_nodes_come_change_and_go),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
