#include "kube/auth/kubeconfig_user.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/base64.h"
#include "base/path.h"
#include "kube/url.h"

/* The values are one string or a list of them. */
static bool impersonate(struct section user, const char *key, const char *header,
                        const json_object *values, struct settings *out, struct error *err)
{
    const char *value = doc_string(values);

    DOC_EACH_ITEM (item, values) {
        if (!impersonate(user, key, header, item.value, out, err)) {
            return false;
        }
    }
    if (values == NULL || doc_array(values) != NULL || (value != NULL && value[0] == '\0')) {
        return true;
    }
    if (value == NULL || !settings_fits_header(value)) {
        return section_refuse(user, key, "must hold text with no control characters", err);
    }
    settings_append(&out->impersonation, text_format("Impersonate-%s: %s", header, value));
    return true;
}

static bool read_impersonation(struct section user, struct settings *out, struct error *err)
{
    if (!impersonate(user, "as", "User", doc_at(user.map, "as"), out, err) ||
        !impersonate(user, "as-uid", "Uid", doc_at(user.map, "as-uid"), out, err) ||
        !impersonate(user, "as-groups", "Group", doc_at(user.map, "as-groups"), out, err)) {
        return false;
    }
    DOC_EACH_MEMBER (extra, doc_at(user.map, "as-user-extra")) {
        AUTO_TEXT struct text header = {0};

        text_append(&header, "Extra-");
        url_append_escaped(&header, extra.key);
        if (!impersonate(user, "as-user-extra", header.data, extra.value, out, err)) {
            return false;
        }
    }
    return out->impersonation == NULL || section_string(user, "as") != NULL ||
           section_refuse(user, "as", "is missing, and the other as- fields need it", err);
}

static bool describe_cluster(struct section cluster, const struct settings *settings,
                             json_object *out, struct error *err)
{
    AUTO_TEXT struct text authority = {0};

    if (!pem_file_read(&settings->authority, &authority, err)) {
        return false;
    }
    doc_set_string(out, "server", settings->server);
    doc_set_string(out, "tls-server-name", settings->tls_server_name);
    doc_set_string(out, "proxy-url", settings->proxy_url);
    doc_set_bool(out, "insecure-skip-tls-verify", settings->insecure);
    if (authority.size > 0) {
        doc_set(out, "certificate-authority-data", base64_string_new(authority.data));
    }
    DOC_EACH_ITEM (item, doc_at(cluster.map, "extensions")) {
        if (text_equal(doc_string_at(item.value, "name"), "client.authentication.k8s.io/exec")) {
            doc_set(out, "config", doc_copy(doc_at(item.value, "extension")));
        }
    }
    return true;
}

static bool read_exec_env(struct section exec, struct section cluster, struct settings *out,
                          struct error *err)
{
    AUTO_JSON json_object *info = doc_object_new();
    json_object *spec = doc_ensure_object(info, "spec");

    DOC_EACH_ITEM (item, doc_at(exec.map, "env")) {
        struct section variable = {exec.file, item.value};

        if (section_string(variable, "name") == NULL) {
            return section_refuse(exec, "env", "has an item with no name", err);
        }
        settings_append(&out->exec_env,
                        text_format("%s=%s", section_string(variable, "name"),
                                    text_or(section_string(variable, "value"), "")));
    }
    doc_set_string(info, "apiVersion", out->exec_api_version);
    doc_set_string(info, "kind", "ExecCredential");
    doc_set_bool(spec, "interactive", out->exec_reads_input);
    if (doc_true_at(exec.map, "provideClusterInfo") &&
        !describe_cluster(cluster, out, doc_ensure_object(spec, "cluster"), err)) {
        return false;
    }
    settings_append(&out->exec_env, text_format("KUBERNETES_EXEC_INFO=%s", doc_print(info)));
    return true;
}

/* The mode decides only about input. As with kubectl, a person always sees what a plugin says. */
static bool choose_terminal(struct section exec, struct settings *out, struct error *err)
{
    const char *mode = text_or(section_string(exec, "interactiveMode"), "IfAvailable");

    if (!text_equal(mode, "Never") && !text_equal(mode, "IfAvailable") &&
        !text_equal(mode, "Always")) {
        return section_refuse(exec, "interactiveMode", "must be Never, IfAvailable or Always", err);
    }
    bool wants_input = text_equal(mode, "Always") ||
                       (text_equal(mode, "IfAvailable") && !out->options.withholds_input);

    out->exec_reads_input = out->options.attended && wants_input && isatty(STDIN_FILENO);
    out->exec_shows_errors =
        out->exec_reads_input || (out->options.attended && isatty(STDERR_FILENO));
    return out->exec_reads_input || !text_equal(mode, "Always") ||
           section_refuse(exec, "interactiveMode", "is Always, but there is no terminal to ask on",
                          err);
}

static bool read_exec(struct section exec, struct section cluster, struct settings *out,
                      struct error *err)
{
    const char *command = section_string(exec, "command");
    const char *version = section_string(exec, "apiVersion");

    if (command == NULL) {
        return section_refuse(exec, "command", "is missing", err);
    }
    if (!text_equal(version, "client.authentication.k8s.io/v1") &&
        !text_equal(version, "client.authentication.k8s.io/v1beta1")) {
        return section_refuse(exec, "apiVersion",
                              "must be client.authentication.k8s.io/v1 or v1beta1", err);
    }
    if (!choose_terminal(exec, out, err)) {
        return false;
    }
    settings_append(&out->exec_argv, strchr(command, '/') != NULL ? section_path_new(exec, command)
                                                                  : text_copy(command));
    DOC_EACH_ITEM (item, doc_at(exec.map, "args")) {
        settings_append(&out->exec_argv, text_copy(text_or(doc_string(item.value), "")));
    }
    out->exec_api_version = text_copy(version);
    out->exec_install_hint = text_copy(section_string(exec, "installHint"));
    return read_exec_env(exec, cluster, out, err);
}

static bool read_provider(const char *name, struct section user, struct settings *out,
                          struct error *err)
{
    if (!text_equal(doc_string_at(user.map, "auth-provider", "name"), "oidc")) {
        return section_refuse(
            user, "auth-provider",
            "is not oidc, the only one that kubectl still has; use an exec plugin", err);
    }
    out->token = text_copy(doc_string_at(user.map, "auth-provider", "config", "id-token"));
    out->oidc_file = path_resolve_new(user.file);
    out->oidc_user = text_copy(name);
    return settings_fits_header(out->token) ||
           section_refuse(user, "auth-provider", "has a control character in its id-token", err);
}

/* The error leaves out the path: a secret that was put there by mistake would be shown. */
static bool check_file(struct section user, const char *key, struct error *err)
{
    AUTO_FREE char *path = section_path_new(user, section_string(user, key));

    if (path == NULL || access(path, R_OK) == 0) {
        return true;
    }
    AUTO_FREE char *problem = text_format("must name a file: %s", strerror(errno));
    return section_refuse(user, key, problem, err);
}

static bool read_login(const char *name, struct section user, struct section cluster,
                       struct settings *out, struct error *err)
{
    struct section exec = {user.file, doc_at(user.map, "exec")};

    if (!section_read_pem(user, "client-certificate", &out->certificate, err) ||
        !section_read_pem(user, "client-key", &out->key, err)) {
        return false;
    }
    if (out->certificate.path != NULL && out->key.path == NULL) {
        return section_refuse(user, "client-key", "is missing, and the client certificate needs it",
                              err);
    }
    if (!settings_fits_header(section_string(user, "token"))) {
        return section_refuse(user, "token", "holds a line break or another control character",
                              err);
    }
    out->token = text_copy(section_string(user, "token"));
    out->token_file = section_path_new(user, section_string(user, "tokenFile"));
    if (!check_file(user, "client-certificate", err) || !check_file(user, "client-key", err) ||
        (out->token == NULL && !check_file(user, "tokenFile", err))) {
        return false;
    }
    if (out->token != NULL || out->token_file != NULL) {
        return true;
    }
    if (section_string(user, "username") != NULL) {
        free(out->basic_login);
        out->basic_login = text_format("%s:%s", section_string(user, "username"),
                                       text_or(section_string(user, "password"), ""));
        return true;
    }
    if (doc_at(user.map, "auth-provider") != NULL) {
        return read_provider(name, user, out, err);
    }
    /* As in kubectl, a plugin runs only for a user who has nothing else. */
    return exec.map == NULL || out->certificate.path != NULL || read_exec(exec, cluster, out, err);
}

bool kubeconfig_user_read(const char *name, struct section user, struct section cluster,
                          struct settings *out, struct error *err)
{
    /* As in kubectl, credentials never travel without TLS. */
    return read_impersonation(user, out, err) &&
           (strncasecmp(out->server, "http://", strlen("http://")) == 0 ||
            read_login(name, user, cluster, out, err));
}
