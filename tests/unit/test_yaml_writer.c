#include "tests/unit/unit.h"

#include "base/yaml/writer.h"

static void expect_yaml(const char *source, const char *wanted)
{
    AUTO_JSON json_object *doc = unit_doc_new(source);
    AUTO_TEXT struct text out = {0};

    yaml_append(&out, doc);
    assert_string_equal(out.data, wanted);
}

UNIT_TEST(keys_keep_their_order_and_empty_values_their_type)
{
    expect_yaml("{b: [1, {c: null}], a: {}, d: [], e: 0.1}",
                "---\nb:\n- 1\n- c: null\na: {}\nd: []\ne: 0.1\n");
}

UNIT_TEST(text_that_any_reader_could_take_for_something_else_is_quoted)
{
    static const char *const words[] = {
        "",     "on",    "~",          "010", "1e999", "0b-1",      "-.inf",
        ".nan", "12:30", "2001-12-14", "<<",  "=",     u8"\u00a0a", "0x1FFFFFFFFFFFFFFFF"};

    for (size_t i = 0; i < ARRAY_LEN(words); i++) {
        AUTO_FREE char *source = text_format("'1': '%s'", words[i]);
        AUTO_FREE char *wanted = text_format("---\n\"1\": \"%s\"\n", words[i]);

        expect_yaml(source, wanted);
    }
}

UNIT_TEST(ordinary_text_stays_readable)
{
    expect_yaml("[100m, 50Mi, --flag, café, \"a\\nb\\n\"]",
                "---\n- 100m\n- 50Mi\n- --flag\n- café\n- |\n  a\n  b\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(keys_keep_their_order_and_empty_values_their_type),
        cmocka_unit_test(text_that_any_reader_could_take_for_something_else_is_quoted),
        cmocka_unit_test(ordinary_text_stays_readable),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
