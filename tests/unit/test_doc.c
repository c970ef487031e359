#include "tests/unit/unit.h"

#include <string.h>

#include "base/json/pointer.h"
#include "base/json/schema.h"

UNIT_TEST(a_wrong_type_reads_as_absent)
{
    AUTO_JSON json_object *doc = unit_doc_new("{a: {n1: 1, s: x, nul: \"a\\0b\"}, list: [1]}");

    assert_string_equal(doc_string_at(doc, "a", "s"), "x");
    assert_null(doc_string_at(doc, "a", "n1"));
    assert_null(doc_string_at(doc, "a", "nul"));
    assert_null(doc_at(doc, "list", "0"));
    assert_null(doc_object_at(doc, "list"));
    assert_int_equal(doc_int_at(doc, "a", "s"), 0);
}

UNIT_TEST(empty_values_are_alike)
{
    AUTO_JSON json_object *a = unit_doc_new("{k: 1, list: [], none: null}");
    AUTO_JSON json_object *b = unit_doc_new("{map: {}, k: 1}");
    AUTO_JSON json_object *c = unit_doc_new("{k: 1, text: ''}");

    assert_true(doc_equal(a, b));
    assert_false(doc_equal(a, c));
    assert_false(doc_equal(c, a));
}

UNIT_TEST(parsing_takes_one_whole_document)
{
    const char *const bad[] = {"", "{", "{} x", "[1,]"};
    AUTO_JSON json_object *doc = NULL;
    struct error err;

    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        assert_false(doc_parse(bad[i], strlen(bad[i]), &doc, &err));
    }
    assert_true(doc_parse("12", 2, &doc, &err));
    assert_int_equal(doc_int(doc), 12);
}

UNIT_TEST(pointers_escape_slash_and_tilde)
{
    AUTO_JSON json_object *doc = unit_doc_new("{list: [{'a/~1': found}]}");
    AUTO_FREE char *pointer = pointer_join("/list/0", "a/~1");

    assert_string_equal(pointer, "/list/0/a~1~01");
    assert_string_equal(doc_string(pointer_get(doc, pointer)), "found");
    assert_null(pointer_get(doc, "/list/x"));
    assert_false(pointer_is_valid("/a~"));
    assert_false(pointer_is_valid("spec.nodeSelector"));
}

UNIT_TEST(patches_add_replace_and_remove)
{
    AUTO_JSON json_object *doc = unit_doc_new("{list: [b, x], gone: 1}");
    AUTO_JSON json_object *patch =
        unit_doc_new("[{op: add, path: /list/0, value: a}, {op: replace, path: /list/2, value: c},"
                     " {op: add, path: /list/-, value: d}, {op: remove, path: /gone}]");
    struct error err;

    assert_true(patch_apply(doc, patch, &err));
    unit_assert_doc(doc, "{list: [a, b, c, d]}");
    assert_false(patch_apply(doc, patch, &err));
    assert_string_equal(err.message, "cannot remove /gone");
}

UNIT_TEST(a_schema_names_the_field_of_the_wrong_type)
{
    const struct schema *schema =
        SCHEMA({"list", json_type_array, SCHEMA({"*", json_type_object, schema_strings})});
    AUTO_JSON json_object *doc = unit_doc_new("{list: [null, {ok: a}, {a/b: 1}]}");
    struct error err;

    assert_false(schema_check(doc, schema, NULL, &err));
    assert_string_equal(err.message, "/list/2/a~1b is a number, but must be a string");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_wrong_type_reads_as_absent),
        cmocka_unit_test(empty_values_are_alike),
        cmocka_unit_test(parsing_takes_one_whole_document),
        cmocka_unit_test(pointers_escape_slash_and_tilde),
        cmocka_unit_test(patches_add_replace_and_remove),
        cmocka_unit_test(a_schema_names_the_field_of_the_wrong_type),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
