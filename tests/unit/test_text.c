#include "tests/unit/unit.h"

#include <string.h>

#include "base/text.h"

UNIT_TEST(printf_grows_the_buffer)
{
    AUTO_TEXT struct text text = {0};

    text_printf(&text, "%1000s|", "a");
    text_printf(&text, "%d", 7);
    assert_int_equal(text.size, 1002);
    assert_true(text_ends_with(text.data, " a|7"));
}

UNIT_TEST(a_list_names_the_first_few_and_counts_the_rest)
{
    AUTO_TEXT_LIST struct text_list list = {.most = 2};
    const char *const stages[] = {"n0", "n0, n1", "n0, n1 and 1 more", "n0, n1 and 2 more"};

    for (size_t i = 0; i < ARRAY_LEN(stages); i++) {
        text_list_add(&list, "n%zu", i);
        assert_string_equal(list.text.data, stages[i]);
    }
}

UNIT_TEST(only_the_star_is_special_in_a_pattern)
{
    assert_true(text_matches("a*b*c", "a-b-b-c"));
    assert_true(text_matches("*", NULL));
    assert_true(text_matches("a[b]?", "a[b]?"));
    assert_false(text_matches("a?", "ab"));
    assert_false(text_matches("a*b", "a-b-"));
}

UNIT_TEST(a_shell_word_stays_one_word)
{
    AUTO_TEXT struct text text = {0};

    text_append_shell_word(&text, "a:b/c");
    text_append_shell_word(&text, "");
    text_append_shell_word(&text, "it's $(x)");
    assert_string_equal(text.data, "a:b/c'''it'\\''s $(x)'");
}

UNIT_TEST(printable_text_is_one_line_of_utf8)
{
    AUTO_TEXT struct text text = {0};

    text_append_printable(&text, "é😀\n\x1b\xff\xc2\x85\xed\xa0\x80\xe2\x82");
    assert_string_equal(text.data, "é😀\\x0a\\x1b\\xff\\u0085\\xed\\xa0\\x80\\xe2\\x82");
}

UNIT_TEST(a_json_string_escapes_what_printable_text_leaves)
{
    AUTO_TEXT struct text printable = {0};
    AUTO_TEXT struct text json = {0};

    text_append_printable(&printable, "\"é\\\n");
    assert_string_equal(printable.data, "\"é\\\\x0a");
    text_append_json_string(&json, "\"é\\\n");
    assert_string_equal(json.data, "\"\\\"é\\\\\\\\x0a\"");
}

UNIT_TEST(the_nearest_word_takes_the_fewest_edits)
{
    const char *const words[] = {"names", "nodeSelector", "tolerations", NULL};

    assert_string_equal(text_nearest("NodeSelectors", words), "nodeSelector");
}

UNIT_TEST(what_hides_is_escaped_so_that_json_and_the_shell_read_it_back)
{
    AUTO_TEXT struct text text = {0};
    // NOLINTNEXTLINE(misc-misleading-bidirectional): that character is what is tested
    const char *odd = u8"a\u202e'\U000e0041";

    text_append_printable(&text, odd);
    assert_string_equal(text.data, "a\\u202e'\\udb40\\udc41");
    text_truncate(&text, 0);
    text_append_shell_word(&text, odd);
    assert_string_equal(text.data, "$'a\\342\\200\\256\\047\\363\\240\\201\\201'");
    assert_true(text_is_utf8(odd, strlen(odd)));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(printf_grows_the_buffer),
        cmocka_unit_test(a_list_names_the_first_few_and_counts_the_rest),
        cmocka_unit_test(only_the_star_is_special_in_a_pattern),
        cmocka_unit_test(a_shell_word_stays_one_word),
        cmocka_unit_test(printable_text_is_one_line_of_utf8),
        cmocka_unit_test(a_json_string_escapes_what_printable_text_leaves),
        cmocka_unit_test(the_nearest_word_takes_the_fewest_edits),
        cmocka_unit_test(what_hides_is_escaped_so_that_json_and_the_shell_read_it_back),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
