#include "tests/unit/unit.h"

#include <stdlib.h>

#include "base/table.h"

UNIT_TEST(rows_keep_their_order_through_replacement_and_removal)
{
    AUTO(table_done) struct table table = {.free_value = free};
    AUTO_TEXT struct text seen = {0};

    assert_null(table_get(&table, "a"));
    table_remove(&table, "a");
    table_put(&table, "c", text_copy("1"));
    table_put(&table, "a", text_copy("2"));
    table_put(&table, "b", text_copy("3"));
    table_put(&table, "c", text_copy("4"));
    TABLE_EACH (row, &table) {
        text_printf(&seen, "%s=%s ", row.key, (const char *)row.value);
        if (text_equal(row.key, "a")) {
            table_remove(&table, "a");
        }
    }
    assert_string_equal(seen.data, "c=4 a=2 b=3 ");
    assert_int_equal(table_count(&table), 2);
    assert_false(table_has(&table, "a"));
}

UNIT_TEST(a_null_value_is_still_a_row)
{
    AUTO(table_done) struct table table = {0};

    table_put(&table, "a", NULL);
    assert_true(table_has(&table, "a"));
}

UNIT_TEST(churn_loses_nothing_and_does_not_grow_the_table)
{
    AUTO(table_done) struct table table = {.free_value = free};

    table_put(&table, "kept", text_copy("1"));
    for (int i = 0; i < 1000; i++) {
        AUTO_FREE char *key = text_format("%d", i);

        table_put(&table, key, NULL);
        table_remove(&table, key);
    }
    assert_string_equal(table_get(&table, "kept"), "1");
    assert_in_range(table.bucket_count, 1, 4);
}

UNIT_TEST(rows_and_their_keys_stay_in_place_while_the_table_grows_and_loses_its_ends)
{
    AUTO(table_done) struct table table = {0};
    AUTO_TEXT struct text seen = {0};
    const char *kept = NULL;

    for (int i = 0; i < 1000; i++) {
        AUTO_FREE char *key = text_format("%d", i);
        const char *copy = table_put(&table, key, NULL);

        kept = i == 1 ? copy : kept;
    }
    TABLE_EACH (row, &table) {
        if (row.key != kept && !text_equal(row.key, "500")) {
            table_remove(&table, row.key);
        }
    }
    assert_ptr_equal(table_put(&table, "1", NULL), kept);
    table_put(&table, "last", NULL);
    TABLE_EACH (row, &table) {
        text_printf(&seen, "%s ", row.key);
    }
    assert_string_equal(seen.data, "1 500 last ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(rows_keep_their_order_through_replacement_and_removal),
        cmocka_unit_test(a_null_value_is_still_a_row),
        cmocka_unit_test(churn_loses_nothing_and_does_not_grow_the_table),
        cmocka_unit_test(
            rows_and_their_keys_stay_in_place_while_the_table_grows_and_loses_its_ends),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
