#include "tests/unit/unit.h"

#include <string.h>

#include "base/json/skim.h"

static const struct shape shape[] = {
    {"keep", NULL}, {"some", SHAPE({"no*", skim_drop}, {"n*", NULL})}, {0}};

UNIT_TEST(only_the_shape_is_kept)
{
    const char text[] = " {\"x\":[1,{\"keep\":2}], \"keep\" : {\"a\":\"}\\\"\"}, \"keeper\":1,"
                        "\"some\":[{\"none\":1,\"name\":-1.5e3,\"z\":null}, true]}\n";
    AUTO_JSON json_object *doc = NULL;
    struct error err;

    assert_true(skim_parse(text, sizeof text - 1, shape, &doc, &err));
    assert_string_equal(doc_print(doc),
                        "{\"keep\":{\"a\":\"}\\\"\"},\"some\":[{\"name\":-1.5e3},true]}");
}

UNIT_TEST(an_escaped_key_is_not_lost)
{
    const char text[] = "{\"k\\u0065ep\":1}";
    AUTO_JSON json_object *doc = NULL;
    struct error err;

    assert_true(skim_parse(text, sizeof text - 1, shape, &doc, &err));
    assert_int_equal(doc_int_at(doc, "keep"), 1);
}

UNIT_TEST(what_is_dropped_is_still_checked)
{
    const char *const bad[] = {"01",   "1.",      "-",     "tru", "\"\\x\"", "\"\\u12\"", "\"\n\"",
                               "[1,]", "{\"a\"}", "{a:1}", "[1}", "1} {",    ""};
    json_object *kept = NULL;
    struct error err;

    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        AUTO_FREE char *text = text_format("{\"dropped\":%s}", bad[i]);

        assert_false(skim_parse(text, strlen(text), shape, &kept, &err));
        unit_assert_contains(err.message, "invalid JSON at byte");
        assert_null(kept);
    }
}

UNIT_TEST(a_tree_above_the_limit_is_measured_and_not_built)
{
    const char *const texts[] = {"{}", "[{},{},[],0]", "{\"a\":{\"b\":{}},\"c\":[1]}", "\"text\""};
    struct error err;

    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        size_t size = strlen(texts[i]);
        AUTO_JSON json_object *doc = NULL;
        size_t needed = 0;
        size_t measured = 0;

        assert_true(skim(texts[i], size, NULL, 0, &doc, &needed, &err));
        for (size_t limit = 0; limit < needed; limit++) {
            assert_true(skim(texts[i], size, NULL, limit, &doc, &measured, &err));
            assert_null(doc);
            assert_int_equal(measured, needed);
        }
        assert_true(skim(texts[i], size, NULL, needed, &doc, &measured, &err));
        assert_string_equal(doc_print(doc), texts[i]);
    }
}

UNIT_TEST(a_text_above_the_limit_is_still_checked)
{
    const char text[] = "[{},{},{,}]";
    json_object *doc = NULL;
    size_t needed = 0;
    struct error err;

    assert_false(skim(text, strlen(text), NULL, 1, &doc, &needed, &err));
    unit_assert_contains(err.message, "invalid JSON at byte 8");
}

UNIT_TEST(escapes_give_the_bytes_that_they_stand_for)
{
    AUTO_JSON json_object *doc =
        skim_tree_new("{\"a\\\"\":\"\\\"x\\\\u\\/\\b\\f\\n\\r\\ty\",\"b\":\"\\n\\ud83d\\ude00\"}");

    assert_string_equal(doc_string_at(doc, "a\""), "\"x\\u/\b\f\n\r\ty");
    assert_string_equal(doc_string_at(doc, "b"), "\n\xf0\x9f\x98\x80");
    assert_null(skim_tree_new("\"\\x\""));
    assert_null(skim_tree_new(NULL));
}

UNIT_TEST(nesting_stops_at_the_limit)
{
    char text[2 * DOC_DEPTH_LIMIT + 2];
    AUTO_JSON json_object *doc = NULL;
    struct error err;

    memset(text, '[', DOC_DEPTH_LIMIT + 1);
    memset(text + DOC_DEPTH_LIMIT + 1, ']', DOC_DEPTH_LIMIT + 1);
    assert_false(skim_parse(text, sizeof text, NULL, &doc, &err));
    unit_assert_contains(err.message, "limit of 200");
    assert_true(skim_parse(text + 1, sizeof text - 2, NULL, &doc, &err));
}

UNIT_TEST(values_are_read_one_after_another)
{
    const char text[] = "{\"keep\":1,\"x\":\"}\"} [2] {";
    const char *at = text;
    AUTO_JSON json_object *first = NULL;
    AUTO_JSON json_object *second = NULL;
    json_object *third = NULL;
    struct error err;

    assert_true(skim_parse_next(&at, text + strlen(text), shape, &first, &err));
    assert_true(skim_parse_next(&at, text + strlen(text), NULL, &second, &err));
    assert_false(skim_parse_next(&at, text + strlen(text), NULL, &third, &err));
    unit_assert_doc(first, "{keep: 1}");
    unit_assert_doc(second, "[2]");
    assert_string_equal(at, " {");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_the_shape_is_kept),
        cmocka_unit_test(an_escaped_key_is_not_lost),
        cmocka_unit_test(what_is_dropped_is_still_checked),
        cmocka_unit_test(values_are_read_one_after_another),
        cmocka_unit_test(a_tree_above_the_limit_is_measured_and_not_built),
        cmocka_unit_test(a_text_above_the_limit_is_still_checked),
        cmocka_unit_test(escapes_give_the_bytes_that_they_stand_for),
        cmocka_unit_test(nesting_stops_at_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
