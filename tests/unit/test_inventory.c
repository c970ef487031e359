#include "tests/unit/unit.h"

#include "audit/inventory.h"

static void expect_found(const struct inventory *inventory, const char *group,
                         const char *namespace, const char *wanted)
{
    AUTO_JSON json_object *found = inventory_find(
        inventory,
        &(struct lookup_key){.group = group, .kind = "A", .namespace = namespace, .name = "a"});

    unit_assert_doc(found, wanted);
}

UNIT_TEST(an_object_is_found_in_its_namespace_or_else_in_none)
{
    AUTO(inventory_done) struct inventory inventory = inventory_empty();
    AUTO_JSON json_object *objects = unit_doc_new("[{at: scan}, {at: cluster}]");
    struct lookup_key key = {.group = "x.io", .kind = "A", .namespace = "scan", .name = "a"};

    inventory_put(&inventory, &key, doc_item(objects, 0));
    expect_found(&inventory, "x.io", "other", "null");
    key.namespace = NULL;
    inventory_put(&inventory, &key, doc_item(objects, 1));
    expect_found(&inventory, "x.io", "scan", "{at: scan}");
    expect_found(&inventory, "x.io", "other", "{at: cluster}");
    expect_found(&inventory, "y.io", "scan", "null");
}

UNIT_TEST(a_key_splits_back_even_with_a_slash_in_the_name)
{
    AUTO_FREE char *text = lookup_key_print(&(struct lookup_key){.kind = "A", .name = "b/c"});

    assert_string_equal(text, "/A//b/c");
    struct lookup_key key = lookup_key_split(text);
    assert_string_equal(key.kind, "A");
    assert_true(text_is_empty(key.namespace));
    assert_string_equal(key.name, "b/c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_object_is_found_in_its_namespace_or_else_in_none),
        cmocka_unit_test(a_key_splits_back_even_with_a_slash_in_the_name),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
