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
    expect_error("a: 1\nb: *x", "line 2: a value starts with *, but no such anchor");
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

UNIT_TEST(a_key_may_replace_a_merged_one_once)
{
    AUTO_JSON json_object *doc = unit_doc_new("{<<: {a: 1}, <<: {b: 1}, a: 2, b: 2}");

    unit_assert_doc(doc, "{a: 2, b: 2}");
    expect_error("<<: {a: 1}\na: 2\na: 3", "line 3: the key \"a\" is repeated");
}

static void describe_part(void *context, const struct yaml_part *part)
{
    text_printf(context, "%s %zu %s; ", part->is_item ? "item" : "document", part->line,
                doc_print(part->value));
}

static void expect_parts(const char *stream, const char *wanted)
{
    AUTO_TEXT struct text text = {0};
    AUTO_TEXT struct text parts = {0};
    struct yaml_fault fault;

    text_append(&text, stream);
    assert_true(yaml_parse_stream(&text, &(struct yaml_input){0}, describe_part, &parts, &fault));
    assert_string_equal(parts.data, wanted);
}

UNIT_TEST(the_items_of_a_list_come_one_by_one)
{
    static const char parts[] = "item 2 {\"items\":[1]}; item 3 2; "
                                "document 1 {\"items\":[],\"kind\":\"List\"}; ";

    expect_parts("items:\n- items: [1]\n- 2\nkind: List", parts);
    expect_parts("{\"items\": [\n{\"items\": [1]},\n2], \"kind\": \"List\"}", parts);
    expect_parts("[1]\n[\"\\ud83d\\ude00\"]",
                 "item 1 1; document 1 []; item 2 \"😀\"; document 2 []; ");
    expect_parts("items: &a [1]\nb: *a", "document 1 {\"items\":[1],\"b\":[1]}; ");
}

UNIT_TEST(lines_survive_packing)
{
    AUTO_FREE char *text = text_format("a: &a\n  b: 1\n%300sc:\n  <<: *a\n  d:\n  - 1\n  - 2", "");

    memset(strchr(text, '1') + 2, '\n', 300);
    AUTO_JSON json_object *doc = unit_doc_new(text);
    AUTO_JSON json_object *copy = doc_copy(doc);
    AUTO_TEXT struct text packed = {0};

    yaml_lines_pack(doc, 1, &packed);
    assert_int_equal(yaml_lines_unpack(copy, packed.data), 1);
    assert_int_equal(yaml_line_at(copy, "/a/b"), 2);
    assert_int_equal(yaml_line_at(copy, "/c/b"), 304);
    assert_int_equal(yaml_line_at(copy, "/c/d/1"), 307);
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
        cmocka_unit_test(a_key_may_replace_a_merged_one_once),
        cmocka_unit_test(the_items_of_a_list_come_one_by_one),
        cmocka_unit_test(lines_survive_packing),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
