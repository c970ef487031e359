#include "tests/unit/unit.h"

#include "model/quantity.h"

static bool holds(bool (*equal)(const json_object *, const json_object *), const char *pair_yaml)
{
    AUTO_JSON json_object *pair = unit_doc_new(pair_yaml);

    return equal(doc_item(pair, 0), doc_item(pair, 1));
}

UNIT_TEST(quantities_are_equal_by_value)
{
    assert_true(holds(quantity_equal, "[0.1, 100m]"));
    assert_true(holds(quantity_equal, "[1024Mi, 1Gi]"));
    assert_true(holds(quantity_equal, "['1e3', 1k]"));
    assert_true(holds(quantity_equal, "[100u, 1m]"));
    assert_false(holds(quantity_equal, "[1G, 1Gi]"));
    assert_false(holds(quantity_equal, "[1x, 1z]"));
    assert_false(holds(quantity_equal, "[m, 0]"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(quantities_are_equal_by_value),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
