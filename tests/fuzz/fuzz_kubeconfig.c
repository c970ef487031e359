/* The input is a kubeconfig. It is only loaded: no client is made, so no plugin runs and nothing
 * connects. The linker sends every file_read here, so no path in it is ever opened. */
#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "kube/auth/locate.h"
#include "kube/proxy.h"
#include "tests/fuzz/fuzz.h"

#define KUBECONFIG "scratch/kubeconfig"

static const uint8_t *input;
static size_t input_size;

__typeof__(file_read) read_from_memory __asm__("__wrap_file_read");

bool read_from_memory(const char *path, size_t limit, struct text *out, struct error *err)
{
    (void)limit;
    if (!text_equal(path, KUBECONFIG)) {
        return error_set(err, "%s: No such file or directory", path);
    }
    text_truncate(out, 0);
    text_append_bytes(out, (const char *)input, input_size);
    return true;
}

static void expect_one_line(const char *header)
{
    fuzz_expect(strpbrk(text_or(header, ""), "\r\n") == NULL, "a header is split: %s", header);
}

/* The input's first line serves as NO_PROXY, and tls-server-name as a host to look for in it. */
static void choose_proxy(const struct settings *settings)
{
    AUTO_FREE char *line = memory_check(strndup((const char *)input, input_size));
    AUTO(proxy_done) struct proxy named = {0};
    AUTO(proxy_done) struct proxy ambient = {0};
    struct error err;

    line[strcspn(line, "\n")] = '\0';
    setenv("NO_PROXY", line, 1);
    setenv("HTTPS_PROXY", text_or(settings->proxy_url, "proxy:3128"), 1);
    proxy_choose(settings->proxy_url, "https", "10.1.2.3", "443", &named, &err);
    proxy_choose(NULL, "https", text_or(settings->tls_server_name, "api.corp"), "6443", &ambient,
                 &err);
    fuzz_expect(strchr(text_or(named.url, ""), '@') == NULL, "a login is in the proxy's URL");
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(settings_done) struct settings settings = {0};
    struct error err = {""};

    input = data;
    input_size = size;
    if (!settings_locate(&(struct kube_options){.kubeconfig = KUBECONFIG}, &settings, &err)) {
        fuzz_expect(err.message[0] != '\0', "an error has no message");
        return 0;
    }
    fuzz_expect(settings.server != NULL, "accepted with no server");
    fuzz_expect(strncasecmp(text_or(settings.server, ""), "http://", strlen("http://")) != 0 ||
                    (settings.token == NULL && settings.token_file == NULL &&
                     settings.exec_argv == NULL && settings.oidc_file == NULL &&
                     settings.basic_login == NULL),
                "credentials would travel without TLS");
    choose_proxy(&settings);
    expect_one_line(settings.token);
    for (char **header = settings.impersonation; header != NULL && *header != NULL; header++) {
        expect_one_line(*header);
    }
    return 0;
}
