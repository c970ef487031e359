/* With settings and the endpoint, which finish what a kubeconfig starts. */
#include "kube/auth/locate.h"

#include <stdlib.h>
#include <sys/stat.h>

#include "kube/client.h"
#include "kube/endpoint.h"
#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

#define AUTO_SETTINGS AUTO(settings_done)
#define SERVER "server: 'https://127.0.0.1:1'"
#define EXEC "apiVersion: client.authentication.k8s.io/v1"

static struct error err;

/* The cluster is on line 4, and the user on line 6. */
static void write_config(const char *path, const char *cluster, const char *user)
{
    AUTO_FREE char *text = text_format("current-context: c\n"
                                       "contexts: [{name: c, context: {cluster: c, user: u}}]\n"
                                       "clusters:\n- {name: c, cluster: {%s}}\n"
                                       "users:\n- {name: u, user: {%s}}\n",
                                       cluster, user);

    scratch_write(path, text);
}

static struct settings load(const char *path, const char *context)
{
    struct settings settings = {0};

    if (!settings_locate(&(struct kube_options){path, .context = context}, &settings, &err)) {
        fail_msg("%s", err.message);
    }
    return settings;
}

static void assert_refused(const char *path, const char *context, const char *cause)
{
    struct kube_client *client = NULL;

    assert_false(kube_client_new(&(struct kube_options){path, .context = context}, &client, &err));
    unit_assert_contains(err.message, cause);
}

UNIT_TEST(nothing_configured_is_no_cluster_unless_one_was_asked_for)
{
    AUTO_SETTINGS struct settings settings = load(NULL, NULL);

    assert_null(settings.server);
    scratch_write("empty", "");
    assert_refused("empty", NULL, "empty: current-context is not set");
    assert_refused("missing", NULL, "missing: No such file");
    assert_refused(NULL, "prod", "there is no context named \"prod\"");
}

UNIT_TEST(the_first_file_to_name_something_wins_and_anchors_its_paths)
{
    mkdir("sub", 0700);
    scratch_write("first", "current-context: ''\nclusters: [{name: c, cluster: {server: one}}]");
    write_config("sub/second", "server: two, tls-server-name: lost", "tokenFile: token");
    scratch_write("sub/token", "t");
    scratch_write("third", "{current-context: d, contexts: [{name: d, context: {cluster: c}}]}");
    setenv("KUBECONFIG", "first::missing:sub/second:third", 1);
    AUTO_SETTINGS struct settings current = load(NULL, NULL);
    AUTO_SETTINGS struct settings chosen = load(NULL, "d");
    unsetenv("KUBECONFIG");

    assert_string_equal(current.server, "https://one");
    assert_null(current.tls_server_name);
    assert_string_equal(current.token_file, "sub/token");
    assert_null(chosen.token_file);
}

UNIT_TEST(errors_give_the_file_the_line_and_the_cause)
{
    static const char *const cases[][3] = {
        {"", "", "bad: line 4: server is missing"},
        {"server: [a]", "", "line 4: /clusters/0/cluster/server is a list, but must be a string"},
        {"server: 'ftp://a'", "", "is not a URL"},
        {SERVER ", tls-server-name: a/b", "", "is not a host name"},
        {SERVER ", proxy-url: 'ftp://a'", "", "line 4: proxy-url must start with"},
        {SERVER ", certificate-authority-data: '!!'", "", "-data is not base64"},
        {SERVER ", certificate-authority-data: YWJj", "", "-data holds no PEM certificate"},
        {SERVER ", certificate-authority: gone", "", "gone: No such file"},
        {SERVER ", certificate-authority: a, certificate-authority-data: YWJj", "", "keep one"},
        {SERVER ", certificate-authority: a, insecure-skip-tls-verify: true", "", "cannot be used"},
        {SERVER, "token: \"a\\nb\"", "bad: line 6: token holds a line break"},
        {SERVER, "tokenFile: gone", "line 6: tokenFile must name a file: No such file"},
        {SERVER, "client-key: gone", "line 6: client-key must name a file: No such file"},
        {SERVER, "client-certificate: a", "client-key is missing"},
        {SERVER, "client-certificate-data: YWJj, client-key-data: YWJj", "are not a PEM cert"},
        {SERVER, "auth-provider: {name: gcp}", "line 6: auth-provider is not oidc"},
        {SERVER ", proxy-url: 'http://a:b@c:d'", "", "proxy-url is not a URL"},
        {SERVER, "as: \"a\\r\\nb\"", "as must hold text with no control"},
        {SERVER, "as-groups: [a]", "as is missing"},
        {SERVER, "exec: {command: a}", "apiVersion must be"},
        {SERVER, "exec: {command: a, interactiveMode: Always, " EXEC "}", "no terminal"},
        {SERVER, "exec: {command: a, args: [1], " EXEC "}",
         "line 6: /users/0/user/exec/args/0 is a number, but must be a string"},
    };

    for (size_t i = 0; i < ARRAY_LEN(cases); i++) {
        write_config("bad", cases[i][0], cases[i][1]);
        assert_refused("bad", NULL, cases[i][2]);
    }
}

UNIT_TEST(impersonation_becomes_headers)
{
    write_config("config", SERVER, "as: a, as-groups: [g], as-user-extra: {'x/y': [z]}");
    AUTO_SETTINGS struct settings settings = load("config", NULL);

    assert_string_equal(settings.impersonation[0], "Impersonate-User: a");
    assert_string_equal(settings.impersonation[1], "Impersonate-Group: g");
    assert_string_equal(settings.impersonation[2], "Impersonate-Extra-x%2Fy: z");
    assert_null(settings.impersonation[3]);
}

UNIT_TEST(no_credentials_travel_without_tls)
{
    write_config("config", "server: 'HTTP://127.0.0.1:1'", "token: secret");
    AUTO_SETTINGS struct settings settings = load("config", NULL);

    assert_null(settings.token);
}

UNIT_TEST(a_plugin_is_told_of_the_cluster_on_request)
{
    write_config("./config", SERVER, "exec: {command: bin/a, provideClusterInfo: true, " EXEC "}");
    AUTO_SETTINGS struct settings settings = load("./config", NULL);

    assert_string_equal(settings.exec_argv[0], "./bin/a");
    unit_assert_contains(settings.exec_env[0], "\"cluster\":{\"server\":\"https://127.0.0.1:1\"");
}

UNIT_TEST(a_pod_may_have_an_ipv6_host)
{
    setenv("KUBERNETES_SERVICE_HOST", "::1", 1);
    setenv("KUBERNETES_SERVICE_PORT", "6443", 1);
    setenv("HOLDFAST_SERVICE_ACCOUNT_DIR", "account", 1);
    assert_refused(NULL, NULL, "settings for https://[::1]:6443: account/ca.crt: No such file");
    unsetenv("KUBERNETES_SERVICE_HOST");
}

UNIT_TEST(a_server_name_goes_in_the_url_and_the_host_in_the_route)
{
    write_config("config", "server: 'https://[::1]/prefix/', tls-server-name: api", "");
    AUTO_SETTINGS struct settings settings = load("config", NULL);
    AUTO(endpoint_done) struct endpoint endpoint = {0};

    assert_true(endpoint_init(&endpoint, &settings, &err));
    assert_string_equal(endpoint.base_url, "https://api/prefix");
    assert_string_equal(endpoint.connect_to->data, "::[::1]:443");
    assert_null(endpoint.proxy.url);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(nothing_configured_is_no_cluster_unless_one_was_asked_for),
        cmocka_unit_test(the_first_file_to_name_something_wins_and_anchors_its_paths),
        cmocka_unit_test(errors_give_the_file_the_line_and_the_cause),
        cmocka_unit_test(impersonation_becomes_headers),
        cmocka_unit_test(no_credentials_travel_without_tls),
        cmocka_unit_test(a_plugin_is_told_of_the_cluster_on_request),
        cmocka_unit_test(a_pod_may_have_an_ipv6_host),
        cmocka_unit_test(a_server_name_goes_in_the_url_and_the_host_in_the_route),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
