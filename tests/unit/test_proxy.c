#include "kube/proxy.h"

#include <stdio.h>
#include <stdlib.h>

#include "tests/unit/unit.h"

static struct error err;

/* "direct", or the proxy's URL. It lasts until the next call. */
static const char *route(const char *configured, const char *scheme, const char *host)
{
    static char url[200];
    struct proxy proxy = {0};

    assert_true(proxy_choose(configured, scheme, host, "6443", &proxy, &err));
    snprintf(url, sizeof url, "%s", text_or(proxy.url, "direct"));
    proxy_done(&proxy);
    return url;
}

static int clear_variables(void **state)
{
    (void)state;
    for (const char *const *name = DOC_PATH("HTTPS_PROXY", "https_proxy", "HTTP_PROXY",
                                            "http_proxy", "NO_PROXY", "no_proxy");
         *name != NULL; name++) {
        unsetenv(*name);
    }
    return 0;
}

UNIT_TEST(no_proxy_is_read_as_go_reads_it)
{
    /* An entry, a host that it covers, and one that it does not. */
    static const char *const cases[][3] = {
        {"corp", "api.corp", "apicorp"},
        {"corp", "corp", "corp.com"},
        {".corp", "a.b.corp", "corp"},
        {"*.corp", "api.corp", "corp"},
        {"x, API.Corp ,y", "api.CORP", "web.corp"},
        {"a.corp:6443,b.corp:443", "a.corp", "b.corp"},
        {"*.a:6443,*.b:443", "x.a", "x.b"},
        {"a,b c,:6443,*b,", "a", "b"},
        {"10.0.0.1,.0.2", "10.0.0.1", "10.0.0.2"},
        {"10.0.0.1:6443,10.0.0.2:443", "10.0.0.1", "10.0.0.2"},
        {"10.1.2.3/12", "10.15.0.1", "10.16.0.1"},
        {"10.0.0.0/8,11.0.0.0/,11.0.0.0/33,11.0.0.0/8x", "[::ffff:10.0.0.1]", "11.0.0.0"},
        {"0.0.0.0/0", "10.0.0.1", "[fd00::1]"},
        {"::/0", "[fd00::1]", "10.0.0.1"},
        {"fd00:0::1", "[fd00::1]", "[fd00::2]"},
        {"[fd00::1]:6443,[fd00::2]:443", "[fd00::1]", "[fd00::2]"},
        {"fd00::/8", "[fd12::1]", "[fe00::1]"},
        {"", "localhost", "a.localhost"},
        {"", "127.1.2.3", "128.0.0.1"},
        {"", "[::1]", "[::2]"},
    };

    setenv("HTTPS_PROXY", "http://p", 1);
    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        setenv("NO_PROXY", cases[i][0], 1);
        if (!text_equal(route(NULL, "https", cases[i][1]), "direct") ||
            !text_equal(route(NULL, "https", cases[i][2]), "http://p")) {
            fail_msg("NO_PROXY=%s", cases[i][0]);
        }
    }
    setenv("NO_PROXY", "a,*", 1);
    assert_string_equal(route(NULL, "https", "10.0.0.1"), "direct");
    assert_string_equal(route("socks5://q:1", "https", "localhost"), "socks5h://q:1");
}

UNIT_TEST(each_scheme_has_its_variable_and_capitals_win)
{
    setenv("HTTP_PROXY", "plain:8080", 1);
    assert_string_equal(route(NULL, "https", "api"), "direct");
    assert_string_equal(route(NULL, "http", "api"), "http://plain:8080");
    setenv("https_proxy", "https://me:p@ss@lower", 1);
    setenv("HTTPS_PROXY", "", 1);
    assert_string_equal(route(NULL, "https", "api"), "https://lower");
    setenv("HTTPS_PROXY", "socks5://upper", 1);
    assert_string_equal(route(NULL, "https", "api"), "socks5h://upper");
    setenv("no_proxy", "api", 1);
    assert_string_equal(route(NULL, "https", "api"), "direct");
    setenv("NO_PROXY", "other", 1);
    assert_string_equal(route(NULL, "https", "api"), "socks5h://upper");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test_setup(no_proxy_is_read_as_go_reads_it, clear_variables),
        cmocka_unit_test_setup(each_scheme_has_its_variable_and_capitals_win, clear_variables),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
