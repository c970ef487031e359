#include "tests/unit/unit.h"

#include "model/pod_field.h"

UNIT_TEST(the_names_in_code_stand_for_their_rows)
{
    assert_ptr_equal(pod_field_named("nodeSelector", NULL), POD_NODE_SELECTOR);
    assert_ptr_equal(pod_field_named("tolerations", NULL), POD_TOLERATIONS);
    assert_ptr_equal(pod_field_named("affinity", NULL), POD_AFFINITY);
    assert_ptr_equal(pod_field_named("topologySpreadConstraints", NULL), POD_TOPOLOGY_SPREAD);
    assert_ptr_equal(pod_field_named("priorityClassName", NULL), POD_PRIORITY_CLASS);
    assert_ptr_equal(pod_field_named("image", NULL), POD_IMAGE);
    assert_ptr_equal(pod_field_named("resources", NULL), POD_RESOURCES);
}

UNIT_TEST(each_row_is_complete_belongs_to_one_rule_and_is_hidden_by_no_other)
{
    assert_null(pod_fields[MOST_POD_FIELDS - 1].name);
    for (const struct pod_field *field = pod_fields; field->name != NULL; field++) {
        assert_true(field->type_name != NULL && field->read != NULL);
        assert_true(pod_field_is(field, FIELD_PLACEMENT) != pod_field_is(field, FIELD_ROLLOUT));
        assert_ptr_equal(pod_field_named(field->name, NULL), field);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_names_in_code_stand_for_their_rows),
        cmocka_unit_test(each_row_is_complete_belongs_to_one_rule_and_is_hidden_by_no_other),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
