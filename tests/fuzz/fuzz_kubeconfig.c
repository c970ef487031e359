/* The input is a kubeconfig. It is only loaded: no client is made, so no plugin runs and nothing
 * connects. The linker sends every file_read here, so no path in it is ever opened. */
#include <string.h>

#include "base/file.h"
#include "kube/auth/locate.h"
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
    fuzz_expect(
        strncasecmp(text_or(settings.server, ""), "http://", strlen("http://")) != 0 ||
            (settings.token == NULL && settings.token_file == NULL && settings.exec_argv == NULL),
        "credentials would travel without TLS");
    expect_one_line(settings.token);
    for (char **header = settings.impersonation; header != NULL && *header != NULL; header++) {
        expect_one_line(*header);
    }
    return 0;
}
