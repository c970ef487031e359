#include "kube/auth/exec.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/program.h"
#include "base/terminal.h"

void login_done(struct login *login)
{
    free(login->token);
    free(login->certificate);
    free(login->key);
    *login = (struct login){0};
}

static bool read_output(const struct text *output, const char *api_version, struct login *out,
                        struct error *err)
{
    AUTO_JSON json_object *doc = NULL;
    time_t expiry = 0;

    if (!doc_parse(output->data, output->size, &doc, err)) {
        return false;
    }
    const char *token = text_or(doc_string_at(doc, "status", "token"), NULL);
    const char *certificate = text_or(doc_string_at(doc, "status", "clientCertificateData"), NULL);
    const char *key = text_or(doc_string_at(doc, "status", "clientKeyData"), NULL);
    const json_object *expires = doc_at(doc, "status", "expirationTimestamp");
    if (!text_equal(doc_string_at(doc, "apiVersion"), api_version)) {
        return error_set(err, "its output is not an ExecCredential of %s", api_version);
    }
    if ((certificate == NULL) != (key == NULL) || (token == NULL && key == NULL)) {
        return error_set(err, "its output needs a token, or a certificate and its key");
    }
    if (!settings_fits_header(token)) {
        return error_set(err, "its token holds a line break or another control character");
    }
    if (expires != NULL && !clock_parse(doc_string(expires), &expiry)) {
        return error_set(err, "its expirationTimestamp is not an RFC 3339 date");
    }
    *out =
        (struct login){text_copy(token), text_copy(certificate), text_copy(key), .expiry = expiry};
    return true;
}

static bool run_at_terminal(const struct program *plugin, struct text *out, struct error *err)
{
    terminal_lend(plugin->reads_input);
    bool succeeded = program_run(plugin, out, err);
    terminal_take_back(plugin->reads_input);
    return succeeded;
}

bool exec_run(const struct settings *settings, int64_t deadline_ms, const atomic_bool *cancelled,
              struct login *out, struct error *err)
{
    AUTO_TEXT struct text output = {0};
    struct program plugin = {
        .words = settings->exec_argv,
        .output_limit = SETTINGS_FILE_LIMIT,
        .deadline_ms = deadline_ms,
        .cancelled = cancelled,
        .variables = settings->exec_env,
        .install_hint = settings->exec_install_hint,
        .reads_input = settings->exec_reads_input,
        .shows_errors = settings->exec_shows_errors,
        .has_own_group = !settings->exec_shows_errors,
    };

    return ((plugin.shows_errors ? run_at_terminal : program_run)(&plugin, &output, err) &&
            read_output(&output, settings->exec_api_version, out, err)) ||
           error_wrap(err, "exec plugin %s", settings->exec_argv[0]);
}
