#include "tests/unit/unit.h"

#include "model/nodes.h"
#include "model/tolerations.h"

#define TERMS(terms)                                                              \
    "affinity: {nodeAffinity: {requiredDuringSchedulingIgnoredDuringExecution: {" \
    "nodeSelectorTerms: [" terms "]}}}"
#define WHERE(expression) TERMS("{matchExpressions: [{" expression "}]}")

static bool runs_on(const char *pod_yaml, const char *node_yaml)
{
    AUTO_JSON json_object *pod = unit_doc_new(pod_yaml);
    AUTO_JSON json_object *node = unit_doc_new(node_yaml);
    AUTO(nodes_cleanup) struct nodes *nodes = nodes_new();
    AUTO_NEEDS struct needs needs = needs_of(pod, true, NULL, NULL);

    nodes_put(nodes, node);
    bool runs = nodes_count_running(nodes, &needs, &(int64_t){0}) == 1;
    assert_int_equal(
        nodes_obstacle(nodes, &needs, "one", NULL, OBSTACLES_ALL).kind == OBSTACLE_NONE, runs);
    return runs;
}

static bool selects(const char *pod_yaml)
{
    return runs_on(pod_yaml, "metadata: {name: one, labels: {pool: a, cores: '8', worker: ''}}");
}

static bool tolerates(const char *pod_yaml, const char *taint)
{
    AUTO_FREE char *node_yaml =
        text_format("{metadata: {name: one}, spec: {taints: [{%s}]}}", taint);

    return runs_on(pod_yaml, node_yaml);
}

UNIT_TEST(a_selector_needs_every_label_even_an_empty_one)
{
    assert_true(selects("{nodeSelector: {pool: a, worker: ''}, nodeName: one}"));
    assert_false(selects("nodeSelector: {pool: b}"));
    assert_false(selects("nodeSelector: {master: ''}"));
    assert_false(selects("nodeName: two"));
}

UNIT_TEST(each_affinity_operator_means_what_it_does_to_kubernetes)
{
    assert_true(selects(WHERE("key: pool, operator: In, values: [b, a]")));
    assert_false(selects(WHERE("key: zone, operator: In, values: ['']")));
    assert_true(selects(WHERE("key: zone, operator: NotIn, values: [a]")));
    assert_false(selects(WHERE("key: pool, operator: NotIn, values: [a]")));
    assert_true(selects(WHERE("key: worker, operator: Exists")));
    assert_false(selects(WHERE("key: worker, operator: DoesNotExist")));
    assert_true(selects(WHERE("key: cores, operator: Gt, values: ['7']")));
    assert_false(selects(WHERE("key: cores, operator: Gt, values: ['8']")));
    assert_true(selects(WHERE("key: cores, operator: Lt, values: ['10']")));
    assert_false(selects(WHERE("key: cores, operator: Lt, values: ['8']")));
    assert_false(selects(WHERE("key: pool, operator: Lt, values: ['1']")));
    assert_false(selects(WHERE("key: cores, operator: Gt, values: ['']")));
}

UNIT_TEST(one_term_is_enough_and_an_empty_one_matches_nothing)
{
    assert_true(selects(TERMS("{}, {matchFields: [{operator: In, values: [one]}]}")));
    assert_false(selects(TERMS("{}, {matchFields: [{operator: In, values: [two]}]}")));
}

UNIT_TEST(a_toleration_must_match_in_key_value_and_effect)
{
    const char *taint = "key: a, value: b, effect: NoSchedule";

    assert_true(tolerates("tolerations: [{operator: Exists}]", taint));
    assert_true(tolerates("tolerations: [{key: a, value: b}]", taint));
    assert_false(tolerates("tolerations: [{key: a, value: c}]", taint));
    assert_false(tolerates("tolerations: [{key: c, operator: Exists}]", taint));
    assert_false(tolerates("tolerations: [{operator: Exists, effect: NoExecute}]", taint));
    assert_true(tolerates("{}", "key: a, effect: PreferNoSchedule"));
}

static bool compares(const char *operator, const char * bound, const char *value)
{
    AUTO_FREE char *pod =
        text_format("tolerations: [{key: a, operator: %s, value: '%s'}]", operator, bound);
    AUTO_FREE char *taint = text_format("key: a, value: '%s', effect: NoSchedule", value);

    return tolerates(pod, taint);
}

UNIT_TEST(gt_and_lt_hold_the_taints_number_against_the_tolerations)
{
    assert_true(compares("Gt", "900", "1000"));
    assert_false(compares("Gt", "900", "900"));
    assert_false(compares("Gt", "900", "95"));
    assert_true(compares("Lt", "0", "-1"));
    assert_false(compares("Lt", "5", "5"));
    assert_true(compares("Gt", "-9223372036854775808", "9223372036854775807"));
    for (const char *const *odd =
             DOC_PATH("", "07", "+7", "-0", " 7", "7.0", "high", "9223372036854775808");
         *odd != NULL; odd++) {
        assert_false(compares("Gt", "-1", *odd));
        assert_false(compares("Lt", *odd, "-1"));
    }
}

UNIT_TEST(a_bound_covers_what_lies_beyond_it_but_whitelists_only_itself)
{
    static const struct {
        const char *wide;
        const char *narrow;
        bool covers;
        bool whitelists;
    } pairs[] = {
        {"{key: a, operator: Gt, value: '5'}", "{key: a, operator: Gt, value: '5'}", true, true},
        {"{key: a, operator: Gt, value: '5'}", "{key: a, operator: Gt, value: '6'}", true, false},
        {"{key: a, operator: Gt, value: '5'}", "{key: a, operator: Gt, value: '4'}", false, false},
        {"{key: a, operator: Lt, value: '5'}", "{key: a, operator: Lt, value: '4'}", true, false},
        {"{key: a, operator: Gt, value: '5'}", "{key: a, operator: Lt, value: '6'}", false, false},
        {"{key: a, operator: Gt, value: '5'}", "{key: a, value: '6'}", true, false},
        {"{key: a, operator: Gt, value: '5'}", "{key: a, value: '5'}", false, false},
        {"{key: a, operator: Gt, value: '5'}", "{key: a, operator: Exists}", false, false},
        {"{key: a, value: '5'}", "{key: a, operator: Gt, value: '5'}", false, false},
        {"{key: a, operator: Exists}", "{key: a, operator: Gt, value: '5'}", true, true},
    };

    for (size_t i = 0; i < ARRAY_LEN(pairs); i++) {
        AUTO_JSON json_object *wide = unit_doc_new(pairs[i].wide);
        AUTO_JSON json_object *narrow = unit_doc_new(pairs[i].narrow);

        assert_int_equal(toleration_covers(wide, narrow), pairs[i].covers);
        assert_int_equal(toleration_whitelists(wide, narrow), pairs[i].whitelists);
    }
}

UNIT_TEST(the_controller_adds_tolerations_of_its_own)
{
    static const struct {
        const char *condition;
        const char *effect;
        bool tolerated;
    } taints[] = {
        {"not-ready", "NoExecute", true},
        {"unreachable", "NoExecute", true},
        {"not-ready", "NoSchedule", false},
        {"out-of-service", "NoExecute", false},
        {"disk-pressure", "NoSchedule", true},
        {"memory-pressure", "NoSchedule", true},
        {"pid-pressure", "NoSchedule", true},
        {"unschedulable", "NoSchedule", true},
        {"network-unavailable", "NoSchedule", false},
    };

    for (size_t i = 0; i < ARRAY_LEN(taints); i++) {
        AUTO_FREE char *taint = text_format("key: node.kubernetes.io/%s, effect: %s",
                                            taints[i].condition, taints[i].effect);

        assert_int_equal(tolerates("{}", taint), taints[i].tolerated);
    }
    assert_true(tolerates("hostNetwork: true",
                          "key: node.kubernetes.io/network-unavailable, effect: NoSchedule"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_selector_needs_every_label_even_an_empty_one),
        cmocka_unit_test(each_affinity_operator_means_what_it_does_to_kubernetes),
        cmocka_unit_test(one_term_is_enough_and_an_empty_one_matches_nothing),
        cmocka_unit_test(a_toleration_must_match_in_key_value_and_effect),
        cmocka_unit_test(gt_and_lt_hold_the_taints_number_against_the_tolerations),
        cmocka_unit_test(a_bound_covers_what_lies_beyond_it_but_whitelists_only_itself),
        cmocka_unit_test(the_controller_adds_tolerations_of_its_own),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
