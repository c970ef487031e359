#include "base/program.h"

#include <signal.h>
#include <stdlib.h>

#include "base/clock.h"
#include "tests/unit/unit.h"

static struct error err;

static bool run_script(const char *script, struct text *out)
{
    const char *const words[] = {"sh", "-c", script, NULL};
    const char *const variables[] = {"HOME=first", "HOME=last", NULL};

    return program_run(&(struct program){(char *const *)words, MIB, clock_now_ms() + 60000,
                                         .variables = (char *const *)variables},
                       out, &err);
}

UNIT_TEST(many_complaints_do_not_block_the_output)
{
    AUTO_TEXT struct text out = {0};

    assert_true(run_script("head -c 500000 /dev/zero >&2; printf $HOME", &out));
    assert_string_equal(out.data, "last");
}

UNIT_TEST(a_daemon_that_holds_the_pipes_is_not_waited_for)
{
    AUTO_TEXT struct text out = {0};

    assert_true(run_script("sleep 600 & echo $!", &out));
    assert_int_equal(kill((pid_t)strtol(out.data, NULL, 10), SIGKILL), 0);
}

UNIT_TEST(a_failure_quotes_the_complaints_on_one_line)
{
    AUTO_TEXT struct text out = {0};

    assert_false(run_script("printf '\\none\\n  two\\n' >&2; exit 3", &out));
    assert_string_equal(err.message, "exited with 3: one two");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(many_complaints_do_not_block_the_output),
        cmocka_unit_test(a_daemon_that_holds_the_pipes_is_not_waited_for),
        cmocka_unit_test(a_failure_quotes_the_complaints_on_one_line),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
