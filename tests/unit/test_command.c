#include "tests/unit/unit.h"

#include <string.h>

#include "cli/command.h"

static const struct flag flags[] = {
    {"dir", "DIR", "Where.", .required = true},
    {"count", "N", "How many.", "3", .letter = 'c'},
    {"strict", NULL, "Be strict.", .letter = 's'},
    {0},
};
static const struct command command = {"try", "Tries.", "FILE", flags, NULL};

static bool parse(const char *line, struct arguments *out, struct error *err)
{
    AUTO_FREE char *words = text_copy(line);
    char *argv[16] = {NULL};
    int argc = 0;

    for (char *rest = words; rest != NULL;) {
        argv[argc++] = strsep(&rest, " ");
    }
    return arguments_parse(&command, argv, out, err);
}

static void expect_error(const char *line, const char *wanted)
{
    AUTO(arguments_done) struct arguments arguments = {0};
    int64_t count = 0;
    struct error err;

    assert_false(parse(line, &arguments, &err) &&
                 arguments_number(&arguments, "count", 1, 9, &count, &err));
    assert_string_equal(err.message, wanted);
}

UNIT_TEST(flags_and_operands_mix_and_the_last_value_wins)
{
    AUTO(arguments_done) struct arguments arguments = {0};
    struct error err;

    assert_true(parse("a --dir=x - --dir z -- --strict", &arguments, &err));
    unit_assert_doc(arguments.operands, "[a, '-', --strict]");
    unit_assert_doc(arguments_list(&arguments, "dir"), "[x, z]");
    assert_string_equal(arguments_string(&arguments, "dir"), "z");
    assert_string_equal(arguments_string(&arguments, "count"), "3");
    assert_false(arguments_has(&arguments, "strict"));
}

UNIT_TEST(letters_may_share_a_dash_and_a_value_may_look_like_a_flag)
{
    AUTO(arguments_done) struct arguments arguments = {0};
    struct error err;

    assert_true(parse("-sc 4 -sc5 --dir --count --dir=", &arguments, &err));
    unit_assert_doc(arguments.values, "{strict: ['', ''], count: ['4', '5'], dir: [--count, '']}");
}

UNIT_TEST(errors_name_the_flag)
{
    expect_error("a", "--dir DIR is required");
    expect_error("--dir", "--dir needs a value");
    expect_error("--di=x", "unknown flag --di; the nearest is --dir");
    expect_error("--strict=1", "--strict takes no value");
    expect_error("--dir=x -c10", "--count: \"10\" is not a whole number from 1 to 9");
    expect_error("--dir=x -c 1k", "--count: \"1k\" is not a whole number from 1 to 9");
}

UNIT_TEST(help_needs_no_other_flag_and_comes_from_the_table)
{
    AUTO(arguments_done) struct arguments arguments = {0};
    AUTO_FREE char *help = NULL;
    size_t size = 0;
    FILE *out = memory_check(open_memstream(&help, &size));
    struct error err;

    assert_true(parse("-h", &arguments, &err));
    command_print_help(&command, out);
    fclose(out);
    unit_assert_contains(help, "Usage: holdfast try --dir DIR [flags] FILE\n");
    unit_assert_contains(help, "  -c, --count N                 How many. Default: 3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(flags_and_operands_mix_and_the_last_value_wins),
        cmocka_unit_test(letters_may_share_a_dash_and_a_value_may_look_like_a_flag),
        cmocka_unit_test(errors_name_the_flag),
        cmocka_unit_test(help_needs_no_other_flag_and_comes_from_the_table),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
