#include "tests/unit/unit.h"

#include "model/object.h"
#include "policy/impact.h"

enum {
    MOVING_RULE,
    OTHER_RULE
};

static const struct rule moving = {.lacking_nodes = "Nodes that lack a pod"};
static const struct rule *const rules[] = {&moving, NULL};

/* The DaemonSet selects pool a, and its placement finding moves it to pool b. */
static json_object *impact_for(size_t rule, int in_a, int in_b)
{
    AUTO_JSON json_object *daemon_set =
        unit_doc_new("{spec: {template: {spec: {nodeSelector: {pool: a}}}}}");
    AUTO(nodes_cleanup) struct nodes *nodes = nodes_new();
    AUTO_FINDINGS struct findings findings = {0};

    findings_add(&findings, &(struct subject){.rule = MOVING_RULE}, FINDING_VIOLATION, "",
                 "misplaced")
        ->patch = unit_doc_new("[{op: add, path: "
                               "/spec/template/spec/nodeSelector/pool, value: b}]");
    for (int i = 0; i < in_a + in_b; i++) {
        AUTO_FREE char *node =
            text_format("metadata: {name: n%d, labels: {pool: %s}}", i, i < in_a ? "a" : "b");
        AUTO_JSON json_object *object = unit_doc_new(node);

        nodes_put(nodes, object);
    }
    impact_weigh(
        &(struct subject){
            &(struct config){.rules = rules}, kind_find("apps", "DaemonSet"), .object = daemon_set,
            .lookup = &(struct lookup){&(struct lookup_source){.nodes = unit_nodes_get},
                                       .context = nodes}},
        &findings, RULE_BIT(rule));
    assert_int_equal(findings.items[0].severity,
                     rule == MOVING_RULE && in_a + in_b > 0 ? SEVERITY_HIGH : SEVERITY_MEDIUM);
    return doc_share(impact_of(&findings, MOVING_RULE));
}

UNIT_TEST(nodes_that_would_gain_and_lose_a_pod_are_named)
{
    AUTO_JSON json_object *impact = impact_for(MOVING_RULE, 2, 1);
    AUTO_TEXT struct text words = {0};

    impact_describe(impact, &moving, &words);
    assert_string_equal(words.data,
                        "Nodes that lack a pod: n2. Nodes that should not have one: n0, n1.");
}

UNIT_TEST(all_nodes_are_counted_and_only_some_listed)
{
    AUTO_JSON json_object *impact = impact_for(MOVING_RULE, 0, 150);
    AUTO_TEXT struct text words = {0};

    assert_int_equal(doc_int_at(impact, "lacking", "count"), 150);
    assert_int_equal(doc_count(doc_at(impact, "lacking", "names")), IMPACT_MOST_LISTED);
    impact_describe(impact, &moving, &words);
    unit_assert_contains(words.data, "n8, n9 and 140 more.");
}

UNIT_TEST(only_the_chosen_rules_are_weighed_and_without_nodes_the_cost_is_unknown)
{
    assert_null(impact_for(OTHER_RULE, 1, 1));
    assert_null(impact_for(MOVING_RULE, 0, 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nodes_that_would_gain_and_lose_a_pod_are_named),
        cmocka_unit_test(all_nodes_are_counted_and_only_some_listed),
        cmocka_unit_test(only_the_chosen_rules_are_weighed_and_without_nodes_the_cost_is_unknown),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
