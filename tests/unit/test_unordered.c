#include "tests/unit/unit.h"

#include "model/unordered.h"

static bool equal(const char *a_yaml, const char *b_yaml)
{
    AUTO_JSON json_object *a = unit_doc_new(a_yaml);
    AUTO_JSON json_object *b = unit_doc_new(b_yaml);

    assert_int_equal(unordered_equal(a, b), unordered_equal(b, a));
    return unordered_equal(a, b);
}

UNIT_TEST(order_and_repeats_do_not_count_at_any_depth)
{
    assert_true(equal("[{verbs: [a, b], x: 1}, c]", "[c, c, {x: 1, verbs: [b, a, b]}]"));
    assert_false(equal("[{verbs: [a]}, {verbs: [b]}]", "[{verbs: [a, b]}]"));
}

UNIT_TEST(defaults_count_as_absent)
{
    assert_true(equal("[{key: a, operator: Equal, value: '', list: []}]", "[{key: a}]"));
    assert_true(equal("[{name: a, apiGroup: rbac.authorization.k8s.io}]", "[{name: a}]"));
    assert_false(equal("[{key: a, operator: Exists}]", "[{key: a}]"));
    assert_false(equal("[{name: a, apiGroup: x.io}]", "[{name: a}]"));
    assert_false(equal("[{tolerationSeconds: 0}]", "[{}]"));
}

UNIT_TEST(text_cannot_pose_as_structure)
{
    assert_false(equal("[a, b]", "[\"a,1'b\"]"));
    assert_false(equal("['1']", "[1]"));
    assert_false(equal("{apiGroups: ['']}", "{apiGroups: []}"));
}

UNIT_TEST(a_difference_has_each_missing_item_once)
{
    AUTO_JSON json_object *list = unit_doc_new("[c, a, b, c]");
    AUTO_JSON json_object *other = unit_doc_new("[a]");
    AUTO_JSON json_object *difference = unordered_difference(list, other);

    unit_assert_doc(difference, "[c, b]");
    assert_true(unordered_subset(other, list));
    assert_false(unordered_subset(list, other));
}

UNIT_TEST(a_label_is_never_a_default)
{
    assert_false(
        equal("{node-role.kubernetes.io/worker: ''}", "{node-role.kubernetes.io/wscan: ''}"));
    assert_false(equal("{a: b, worker: ''}", "{a: b}"));
    assert_false(equal("{operator: Equal}", "{}"));
    assert_false(equal("{clusterRoleSelectors: [{matchLabels: {a: ''}}]}",
                       "{clusterRoleSelectors: [{matchLabels: {b: ''}}]}"));
    assert_false(equal("[{matchLabels: {apiGroup: rbac.authorization.k8s.io, a: b}}]",
                       "[{matchLabels: {a: b}}]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_label_is_never_a_default),
        cmocka_unit_test(order_and_repeats_do_not_count_at_any_depth),
        cmocka_unit_test(defaults_count_as_absent),
        cmocka_unit_test(text_cannot_pose_as_structure),
        cmocka_unit_test(a_difference_has_each_missing_item_once),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
