/* With the exec plugin runner. */
#include "kube/auth/credentials.h"

#include <stdlib.h>

#include "base/clock.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

/* Each run gives a new token: 1, 2 and so on. */
#define COUNTING(more)                                                                    \
    "echo >>runs; printf '{\"apiVersion\":\"v\",\"status\":{\"token\":\"%s\"" more "}}' " \
    "$(wc -l <runs)"

struct fixture {
    struct settings settings;
    struct credentials *credentials;
    struct login login;
};

#define AUTO_FIXTURE AUTO(fixture_done)

static struct error err;

static void fixture_done(struct fixture *fixture)
{
    credentials_free(fixture->credentials);
    settings_done(&fixture->settings);
    login_done(&fixture->login);
}

static void use_plugin(struct fixture *fixture, const char *script)
{
    scratch_write("runs", "");
    settings_append(&fixture->settings.exec_argv, text_copy("sh"));
    settings_append(&fixture->settings.exec_argv, text_copy("-c"));
    settings_append(&fixture->settings.exec_argv, text_copy(script));
    settings_append(&fixture->settings.exec_env, text_copy("HOME=overridden"));
    fixture->settings.exec_api_version = text_copy("v");
    assert_true(credentials_new(&fixture->settings, &fixture->credentials, &err));
}

/* The token, or the error. */
static const char *token_within(struct fixture *fixture, int64_t timeout_ms)
{
    login_done(&fixture->login);
    return credentials_get(fixture->credentials, clock_now_ms() + timeout_ms, &fixture->login, &err)
               ? fixture->login.token
               : err.message;
}

static const char *token(struct fixture *fixture)
{
    return token_within(fixture, 20000);
}

UNIT_TEST(a_refused_token_is_read_again_and_an_empty_file_keeps_the_old)
{
    AUTO_FIXTURE struct fixture fixture = {.settings.token_file = text_copy("token")};

    scratch_write("token", "one\r\n");
    assert_true(credentials_new(&fixture.settings, &fixture.credentials, &err));
    assert_string_equal(token(&fixture), "one");
    scratch_write("token", "");
    credentials_reject(fixture.credentials, fixture.login.generation);
    assert_string_equal(token(&fixture), "one");
    scratch_write("token", "two");
    assert_string_equal(token(&fixture), "two");
}

UNIT_TEST(a_plugin_runs_again_only_when_its_own_token_is_refused)
{
    AUTO_FIXTURE struct fixture fixture = {0};

    use_plugin(&fixture, COUNTING(",\"expirationTimestamp\":\"2999-01-01T00:00:00Z\""));
    assert_string_equal(token(&fixture), "1");
    assert_string_equal(token(&fixture), "1");
    uint64_t first = fixture.login.generation;
    credentials_reject(fixture.credentials, first);
    assert_string_equal(token(&fixture), "2");
    credentials_reject(fixture.credentials, first);
    assert_string_equal(token(&fixture), "2");
}

UNIT_TEST(an_expired_token_is_replaced)
{
    AUTO_FIXTURE struct fixture fixture = {0};

    use_plugin(&fixture, COUNTING(",\"expirationTimestamp\":\"2001-01-01T00:00:00Z\""));
    assert_string_equal(token(&fixture), "1");
    assert_string_equal(token(&fixture), "2");
}

UNIT_TEST(a_slow_plugin_misses_one_deadline_and_serves_the_next)
{
    AUTO_FIXTURE struct fixture fixture = {0};

    use_plugin(&fixture, "echo >>runs; until [ -e go ]; do sleep 0.01; done; " COUNTING(""));
    assert_string_equal(token_within(&fixture, 20), "timed out waiting for exec plugin sh");
    scratch_write("go", "");
    assert_string_equal(token(&fixture), "2");
}

UNIT_TEST(a_stuck_plugin_is_killed_at_its_deadline)
{
    AUTO_FIXTURE struct fixture fixture = {0};
    atomic_bool cancelled = false;

    use_plugin(&fixture, "sleep 600");
    assert_false(exec_run(&fixture.settings, clock_now_ms(), &cancelled, &fixture.login, &err));
    assert_string_equal(err.message, "exec plugin sh: was stopped at its time limit");
}

UNIT_TEST(plugin_errors_name_the_cause)
{
    static const char *const cases[][2] = {
        {"echo $HOME >&2; exit 3", "exec plugin sh: exited with 3: overridden"},
        {"echo hello", "invalid JSON"},
        {"echo {}", "not an ExecCredential of v"},
        {"echo '{\"apiVersion\":\"v\"}'", "needs a token"},
        {COUNTING(",\"expirationTimestamp\":\"soon\""), "not an RFC 3339 date"},
        {"head -c 2000000 /dev/zero; sleep 600", "wrote more than 1 MiB"},
    };

    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        AUTO_FIXTURE struct fixture fixture = {0};

        use_plugin(&fixture, cases[i][0]);
        unit_assert_contains(token(&fixture), cases[i][1]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_refused_token_is_read_again_and_an_empty_file_keeps_the_old),
        cmocka_unit_test(a_plugin_runs_again_only_when_its_own_token_is_refused),
        cmocka_unit_test(an_expired_token_is_replaced),
        cmocka_unit_test(a_slow_plugin_misses_one_deadline_and_serves_the_next),
        cmocka_unit_test(a_stuck_plugin_is_killed_at_its_deadline),
        cmocka_unit_test(plugin_errors_name_the_cause),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
