#include "tests/unit/unit.h"

#include <string.h>

#include "base/yaml/lines.h"
#include "base/yaml/reader.h"

static void expect_error(const char *text, const char *message)
{
    json_object *doc = NULL;
    struct error err;

    assert_false(yaml_parse(text, strlen(text), &doc, &err));
    unit_assert_contains(err.message, message);
}

UNIT_TEST(scalars_follow_yaml_1_1)
{
    AUTO_JSON json_object *doc = unit_doc_new("[on, No, 'on', ~, 010, 0x1F, 0o17, 1_000, 1e3, 1.5, "
                                              "1.2.3, 2026-01-01, !!str 1, 12:30, {on: 1}]");

    assert_string_equal(doc_print(doc), "[true,false,\"on\",null,8,31,15,1000,1000,1.5,\"1.2.3\","
                                        "\"2026-01-01\",\"1\",\"12:30\",{\"true\":1}]");
}

UNIT_TEST(numbers_keep_their_range_and_their_digits)
{
    AUTO_JSON json_object *doc =
        unit_doc_new("[-9223372036854775808, 0xFFFFFFFFFFFFFFFF, 0.1, 08, ._5, .5_5, 0x, 0o0x1]");

    assert_string_equal(doc_print(doc), "[-9223372036854775808,18446744073709551615,0.1,8,\"._5\","
                                        "0.55,\"0x\",\"0o0x1\"]");
}

UNIT_TEST(anchors_and_merge_keys_expand)
{
    AUTO_JSON json_object *doc = unit_doc_new("a: &a {p: 1, q: 1}\nb: {<<: [{p: 2}, *a], q: 3}");

    unit_assert_doc(doc_at(doc, "b"), "{p: 2, q: 3}");
}

UNIT_TEST(values_know_their_lines)
{
    AUTO_JSON json_object *doc = unit_doc_new("# note\na:\n  - 1\n  - b: 2\n    c: null\n");

    assert_int_equal(yaml_line_at(doc, "/a/1/c"), 5);
    assert_int_equal(yaml_line_at(doc, "/a/1/missing/deeper"), 4);
    assert_int_equal(yaml_line_at(doc, ""), 2);
}

UNIT_TEST(errors_give_the_line_and_the_cause)
{
    expect_error("a: 1\na: 2", "line 2: the key \"a\" is repeated");
    expect_error("a: 1\n\tb: 2", "line 2: found a tab character");
    expect_error("a: 1\n---\nb: 2", "line 3: a second document");
    expect_error("a: 1\nb: *x", "line 2: no anchor &x");
    expect_error("a: 1\nb: caf\xe9 x", "line 2: invalid");
    expect_error("<<: 1", "line 1: << takes a map");
    expect_error("a: !!binary aGk=", "line 1: !!binary is not supported");
    expect_error("\"a\\0b\": 1", "line 1: a key must not hold a NUL");
}

UNIT_TEST(aliases_and_nesting_have_limits)
{
    AUTO_TEXT struct text bomb = {0};
    char deep[DOC_DEPTH_LIMIT + 2] = "";

    text_append(&bomb, "- &a0 x\n");
    for (int i = 0; i < 40; i++) {
        text_printf(&bomb, "- &a%d [*a%d, *a%d]\n", i + 1, i, i);
    }
    expect_error(bomb.data, "aliases expand to more than the limit of 250000");
    memset(deep, '[', DOC_DEPTH_LIMIT + 1);
    expect_error(deep, "deeper than the limit of 200");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(scalars_follow_yaml_1_1),
        cmocka_unit_test(numbers_keep_their_range_and_their_digits),
        cmocka_unit_test(anchors_and_merge_keys_expand),
        cmocka_unit_test(values_know_their_lines),
        cmocka_unit_test(errors_give_the_line_and_the_cause),
        cmocka_unit_test(aliases_and_nesting_have_limits),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
