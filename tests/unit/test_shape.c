#include "tests/unit/unit.h"

#include <string.h>

#include "base/json/shape.h"

static void expect_kept(const char *paths_yaml, const char *doc_yaml, const char *wanted)
{
    AUTO_JSON json_object *paths = unit_doc_new(paths_yaml);
    AUTO_JSON json_object *doc = unit_doc_new(doc_yaml);
    AUTO_JSON json_object *kept = NULL;
    AUTO_JSON json_object *expected = unit_doc_new(wanted);
    struct shape *shape = shape_new(paths);
    const char *text = doc_print(doc);
    struct error err;

    assert_true(skim_parse(text, strlen(text), shape, &kept, &err));
    shape_free(shape);
    assert_string_equal(doc_print(kept), doc_print(expected));
}

UNIT_TEST(paths_are_joined_and_pass_through_lists)
{
    expect_kept("[/a/b, /a/c~1d]", "{a: [{b: 1, c/d: 2, e: 3}], f: 4}", "{a: [{b: 1, c/d: 2}]}");
    expect_kept("[/a/b, /a]", "{a: {b: 1, e: 3}, f: 4}", "{a: {b: 1, e: 3}}");
}

UNIT_TEST(a_narrow_path_takes_nothing_from_a_wide_one)
{
    expect_kept("[/ab/c, /a*/d]", "{ab: {c: 1, d: 2, e: 3}, az: {c: 4, d: 5}}",
                "{ab: {c: 1, d: 2}, az: {d: 5}}");
}

UNIT_TEST(a_member_is_left_out_unless_another_path_names_it)
{
    expect_kept("['', /a/!b*]", "{a: {b1: 1, c: 2}, d: 3}", "{a: {c: 2}, d: 3}");
    expect_kept("[/a, /a/!b*, /a/b2]", "{a: {b1: 1, b2: 2}}", "{a: {b2: 2}}");
    expect_kept("[/a/!*]", "{a: {b: 1}}", "{a: {}}");
    expect_kept("[/a/!*, /a]", "{a: {b: 1}}", "{a: {b: 1}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(paths_are_joined_and_pass_through_lists),
        cmocka_unit_test(a_narrow_path_takes_nothing_from_a_wide_one),
        cmocka_unit_test(a_member_is_left_out_unless_another_path_names_it),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
