#include "kube/kubeconfig.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/file.h"
#include "base/pointer.h"
#include "base/yaml.h"
#include "kube/base64.h"
#include "kube/url.h"

/* A map in one of the files. */
struct section {
    const char *file;
    const json_object *map;
};

static bool refuse(struct section section, const char *key, const char *problem, struct error *err)
{
    AUTO_FREE char *pointer = pointer_join("", key);

    return error_set(err, "%s: line %zu: %s %s", section.file, yaml_line_at(section.map, pointer),
                     key, problem);
}

/* The keys end in NULL. Absent and null values pass. */
static bool expect(struct section section, json_type type, const char *const *keys,
                   struct error *err)
{
    for (; *keys != NULL; keys++) {
        const json_object *value = doc_at(section.map, *keys);

        if (value != NULL && !json_object_is_type(value, type)) {
            AUTO_FREE char *problem = text_format("must be %s, not %s",
                                                  type == json_type_string    ? "a string"
                                                  : type == json_type_array   ? "a list"
                                                  : type == json_type_boolean ? "true or false"
                                                                              : "a map",
                                                  doc_type_name(value));
            return refuse(section, *keys, problem, err);
        }
    }
    return true;
}

/* NULL if it is empty. */
static const char *string_in(struct section section, const char *key)
{
    return text_or(doc_string_at(section.map, key), NULL);
}

static char *path_new(struct section section, const char *path)
{
    const char *slash = strrchr(text_or(section.file, ""), '/');

    if (path == NULL || path[0] == '/' || slash == NULL) {
        return text_copy(path);
    }
    return text_format("%.*s/%s", (int)(slash - section.file), section.file, path);
}

/* `files` maps each path to its document, in order. A file that is not required may be missing. */
static bool add_file(json_object *files, const char *path, bool required, struct error *err)
{
    AUTO_JSON json_object *doc = NULL;

    if (!required && access(path, F_OK) != 0 && (errno == ENOENT || errno == ENOTDIR)) {
        return true;
    }
    if (!yaml_read_file(path, &doc, err)) {
        return false;
    }
    if (doc != NULL && doc_object(doc) == NULL) {
        return error_set(err, "%s: a kubeconfig is a map, not %s", path, doc_type_name(doc));
    }
    struct section root = {path, doc};
    if (!expect(root, json_type_array, DOC_PATH("clusters", "contexts", "users"), err) ||
        !expect(root, json_type_string, DOC_PATH("kind", "current-context"), err)) {
        return false;
    }
    if (!text_equal(text_or(string_in(root, "kind"), "Config"), "Config")) {
        return refuse(root, "kind", "must be Config in a kubeconfig", err);
    }
    doc_set(files, path, STEAL(doc));
    return true;
}

static bool add_files(json_object *files, const char *chosen, struct error *err)
{
    AUTO_FREE char *list = text_copy(getenv("KUBECONFIG"));
    const char *home = getenv("HOME");

    if (!text_is_empty(chosen)) {
        return add_file(files, chosen, true, err);
    }
    if (text_is_empty(list)) {
        AUTO_FREE char *path = text_format("%s/.kube/config", text_or(home, ""));

        return text_is_empty(home) || add_file(files, path, false, err);
    }
    for (char *rest = list; rest != NULL;) {
        if (!add_file(files, strsep(&rest, ":"), false, err)) {
            return false;
        }
    }
    return true;
}

static bool refuse_files(const json_object *files, const char *problem, struct error *err)
{
    AUTO_TEXT struct text paths = {0};

    DOC_EACH_MEMBER (file, files) {
        text_printf(&paths, "%s%s", paths.size > 0 ? ", " : "", file.key);
    }
    return error_set(err, "%s: %s", text_or(paths.data, "no kubeconfig was found"), problem);
}

/* The first file to use a name has the whole entry. */
static bool find_entry(const json_object *files, const char *type, const char *name,
                       struct section *out, struct error *err)
{
    AUTO_FREE char *list = text_format("%ss", type);

    DOC_EACH_MEMBER (file, files) {
        DOC_EACH_ITEM (item, doc_at(file.value, list)) {
            struct section entry = {file.key, item.value};

            if (text_equal(string_in(entry, "name"), name)) {
                const json_object *map = doc_at(item.value, type);

                *out = (struct section){file.key, map != NULL ? map : item.value};
                return expect(entry, json_type_object, DOC_PATH(type), err);
            }
        }
    }
    AUTO_FREE char *problem = text_format("there is no %s named \"%s\"", type, text_or(name, ""));
    return refuse_files(files, problem, err);
}

static bool read_pem(struct section section, const char *key, struct pem_source *out,
                     struct error *err)
{
    AUTO_FREE char *data_key = text_format("%s-data", key);
    AUTO_TEXT struct text data = {0};

    if (!expect(section, json_type_string, DOC_PATH(key, data_key), err)) {
        return false;
    }
    if (!base64_decode(string_in(section, data_key), &data)) {
        return refuse(section, data_key, "is not base64", err);
    }
    if (data.size > 0 && string_in(section, key) != NULL) {
        return refuse(section, key, "is given both as a file and as data; keep one", err);
    }
    out->data = data.size > 0 ? text_steal(&data) : NULL;
    out->path = path_new(section, string_in(section, key));
    return true;
}

static bool is_given(const struct pem_source *source)
{
    return source->path != NULL || source->data != NULL;
}

static bool read_cluster(struct section cluster, struct settings *out, struct error *err)
{
    const char *server = string_in(cluster, "server");
    const char *proxy = string_in(cluster, "proxy-url");

    if (!expect(cluster, json_type_string, DOC_PATH("server", "tls-server-name", "proxy-url"),
                err) ||
        !expect(cluster, json_type_boolean, DOC_PATH("insecure-skip-tls-verify"), err) ||
        !read_pem(cluster, "certificate-authority", &out->authority, err)) {
        return false;
    }
    if (server == NULL) {
        return refuse(cluster, "server", "is missing", err);
    }
    if (proxy != NULL && !text_starts_with(proxy, "http://") &&
        !text_starts_with(proxy, "https://") && !text_starts_with(proxy, "socks5://")) {
        return refuse(cluster, "proxy-url", "must start with http://, https:// or socks5://", err);
    }
    out->insecure = doc_true_at(cluster.map, "insecure-skip-tls-verify");
    if (out->insecure && is_given(&out->authority)) {
        return refuse(cluster, "insecure-skip-tls-verify",
                      "cannot be used with a certificate authority", err);
    }
    out->server = text_format("%s%s", strstr(server, "://") == NULL ? "https://" : "", server);
    out->tls_server_name = text_copy(string_in(cluster, "tls-server-name"));
    out->proxy_url = text_copy(proxy);
    return true;
}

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
        return refuse(user, key, "must hold text with no control characters", err);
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
    return out->impersonation == NULL || string_in(user, "as") != NULL ||
           refuse(user, "as", "is missing, and the other as- fields need it", err);
}

static bool describe_cluster(struct section cluster, const struct settings *settings,
                             json_object *out, struct error *err)
{
    AUTO_TEXT struct text authority = {0};

    text_append(&authority, text_or(settings->authority.data, ""));
    if (settings->authority.path != NULL &&
        !file_read(settings->authority.path, SETTINGS_FILE_LIMIT, &authority, err)) {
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

        if (!expect(variable, json_type_string, DOC_PATH("name", "value"), err)) {
            return false;
        }
        if (string_in(variable, "name") == NULL) {
            return refuse(exec, "env", "has an item with no name", err);
        }
        settings_append(&out->exec_env, text_format("%s=%s", string_in(variable, "name"),
                                                    text_or(string_in(variable, "value"), "")));
    }
    doc_set_string(info, "apiVersion", out->exec_api_version);
    doc_set_string(info, "kind", "ExecCredential");
    doc_set_bool(spec, "interactive", false);
    if (doc_true_at(exec.map, "provideClusterInfo") &&
        !describe_cluster(cluster, out, doc_ensure_object(spec, "cluster"), err)) {
        return false;
    }
    settings_append(&out->exec_env, text_format("KUBERNETES_EXEC_INFO=%s", doc_print(info)));
    return true;
}

static bool read_exec(struct section exec, struct section cluster, struct settings *out,
                      struct error *err)
{
    const char *command = string_in(exec, "command");
    const char *version = string_in(exec, "apiVersion");

    if (!expect(exec, json_type_string, DOC_PATH("command", "apiVersion"), err) ||
        !expect(exec, json_type_array, DOC_PATH("args", "env"), err)) {
        return false;
    }
    if (command == NULL) {
        return refuse(exec, "command", "is missing", err);
    }
    if (!text_equal(version, "client.authentication.k8s.io/v1") &&
        !text_equal(version, "client.authentication.k8s.io/v1beta1")) {
        return refuse(exec, "apiVersion", "must be client.authentication.k8s.io/v1 or v1beta1",
                      err);
    }
    if (text_equal(string_in(exec, "interactiveMode"), "Always")) {
        return refuse(exec, "interactiveMode", "Always is not supported: plugins get no terminal",
                      err);
    }
    settings_append(&out->exec_argv,
                    strchr(command, '/') != NULL ? path_new(exec, command) : text_copy(command));
    DOC_EACH_ITEM (item, doc_at(exec.map, "args")) {
        if (doc_string(item.value) == NULL) {
            return refuse(exec, "args", "must hold only strings; put numbers in quotes", err);
        }
        settings_append(&out->exec_argv, text_copy(doc_string(item.value)));
    }
    out->exec_api_version = text_copy(version);
    out->exec_install_hint = text_copy(string_in(exec, "installHint"));
    return read_exec_env(exec, cluster, out, err);
}

static bool read_login(struct section user, struct section cluster, struct settings *out,
                       struct error *err)
{
    static const char *const unsupported[] = {"auth-provider", "username"};
    struct section exec = {user.file, doc_at(user.map, "exec")};

    if (!read_pem(user, "client-certificate", &out->certificate, err) ||
        !read_pem(user, "client-key", &out->key, err)) {
        return false;
    }
    if (is_given(&out->certificate) && !is_given(&out->key)) {
        return refuse(user, "client-key", "is missing, and the client certificate needs it", err);
    }
    if (!settings_fits_header(string_in(user, "token"))) {
        return refuse(user, "token", "holds a line break or another control character", err);
    }
    out->token = text_copy(string_in(user, "token"));
    out->token_file = path_new(user, string_in(user, "tokenFile"));
    /* As in kubectl, a plugin runs only for a user who has nothing else. */
    if (out->token != NULL || out->token_file != NULL || is_given(&out->certificate)) {
        return true;
    }
    for (size_t i = 0; i < ARRAY_LEN(unsupported); i++) {
        if (doc_object_at(user.map, unsupported[i]) != NULL ||
            string_in(user, unsupported[i]) != NULL) {
            return refuse(user, unsupported[i],
                          "is not supported; use a token, a client certificate or an exec plugin",
                          err);
        }
    }
    return exec.map == NULL || read_exec(exec, cluster, out, err);
}

static bool read_context(const json_object *files, const char *name, struct settings *out,
                         struct error *err)
{
    struct section context = {0};
    struct section cluster = {0};
    struct section user = {0};

    if (!find_entry(files, "context", name, &context, err) ||
        !expect(context, json_type_string, DOC_PATH("cluster", "user"), err) ||
        !find_entry(files, "cluster", string_in(context, "cluster"), &cluster, err) ||
        !read_cluster(cluster, out, err)) {
        return false;
    }
    if (string_in(context, "user") == NULL) {
        return true;
    }
    /* As in kubectl, credentials never travel without TLS. */
    return find_entry(files, "user", string_in(context, "user"), &user, err) &&
           expect(user, json_type_string, DOC_PATH("token", "tokenFile", "as", "as-uid"), err) &&
           expect(user, json_type_object, DOC_PATH("exec", "as-user-extra"), err) &&
           read_impersonation(user, out, err) &&
           (strncasecmp(out->server, "http://", strlen("http://")) == 0 ||
            read_login(user, cluster, out, err));
}

bool kubeconfig_load(const struct kube_options *options, struct settings *out, struct error *err)
{
    AUTO_JSON json_object *files = doc_object_new();
    const char *context = text_or(options->context, NULL);
    bool wanted = !text_is_empty(options->kubeconfig);

    if (!add_files(files, options->kubeconfig, err)) {
        return false;
    }
    DOC_EACH_MEMBER (file, files) {
        context = text_or(context, doc_string_at(file.value, "current-context"));
        wanted = wanted || !doc_is_empty(doc_at(file.value, "clusters"));
    }
    if (text_is_empty(context)) {
        return !wanted ||
               refuse_files(files, "current-context is not set; set it, or pass --context", err);
    }
    return read_context(files, context, out, err);
}
