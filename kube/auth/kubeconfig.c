#include "kube/auth/kubeconfig.h"

#include <curl/curl.h>
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/json/schema.h"
#include "base/yaml/lines.h"
#include "base/yaml/reader.h"
#include "kube/auth/kubeconfig_user.h"
#include "kube/url.h"

// clang-format off
#define TEXT(key) {key, json_type_string, NULL}
#define PEM(key) TEXT(key), TEXT(key "-data")
#define LIST(key, ...) {key, json_type_array, SCHEMA({"*", json_type_object, SCHEMA(__VA_ARGS__)})}
#define ENTRIES(type, ...) LIST(type "s", TEXT("name"), {type, json_type_object, SCHEMA(__VA_ARGS__)})

/* As in kubectl, a wrong type anywhere spoils the file. */
static const struct schema *const file_schema = SCHEMA(
    TEXT("kind"), TEXT("current-context"),
    ENTRIES("context", TEXT("cluster"), TEXT("user")),
    ENTRIES("cluster", TEXT("server"), TEXT("tls-server-name"), TEXT("proxy-url"),
            PEM("certificate-authority"), {"insecure-skip-tls-verify", json_type_boolean, NULL}),
    ENTRIES("user", TEXT("token"), TEXT("tokenFile"), PEM("client-certificate"), PEM("client-key"),
            TEXT("username"), TEXT("password"),
            {"auth-provider", json_type_object, SCHEMA(TEXT("name"), {"config", json_type_object, schema_strings})},
            TEXT("as"), TEXT("as-uid"), {"as-user-extra", json_type_object, NULL},
            {"exec", json_type_object, SCHEMA(TEXT("command"), TEXT("apiVersion"),
                                              {"args", json_type_array, schema_strings},
                                              LIST("env", TEXT("name"), TEXT("value")))}));
// clang-format on

/* `files` maps each path to its document, in order. A file that is not required may be missing. */
static bool add_file(json_object *files, const char *path, bool required, struct error *err)
{
    AUTO_JSON json_object *doc = NULL;
    AUTO_TEXT struct text pointer = {0};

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
    if (!schema_check(doc, file_schema, &pointer, err)) {
        return error_wrap(err, "%s: line %zu", path, yaml_line_at(doc, pointer.data));
    }
    if (!text_equal(text_or(section_string(root, "kind"), "Config"), "Config")) {
        return section_refuse(root, "kind", "must be Config in a kubeconfig", err);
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

            if (text_equal(doc_string_at(item.value, "name"), name)) {
                const json_object *map = doc_at(item.value, type);

                *out = (struct section){file.key, map != NULL ? map : item.value};
                return true;
            }
        }
    }
    AUTO_FREE char *problem = text_format("there is no %s named \"%s\"", type, text_or(name, ""));
    return refuse_files(files, problem, err);
}

static bool read_cluster(struct section cluster, struct settings *out, struct error *err)
{
    const char *server = section_string(cluster, "server");
    const char *proxy = section_string(cluster, "proxy-url");

    if (!section_read_pem(cluster, "certificate-authority", &out->authority, err)) {
        return false;
    }
    if (server == NULL) {
        return section_refuse(cluster, "server", "is missing", err);
    }
    if (proxy != NULL && !text_starts_with(proxy, "http://") &&
        !text_starts_with(proxy, "https://") && !text_starts_with(proxy, "socks5://")) {
        return section_refuse(cluster, "proxy-url",
                              "must start with http://, https:// or socks5://", err);
    }
    out->insecure = doc_true_at(cluster.map, "insecure-skip-tls-verify");
    if (out->insecure && out->authority.path != NULL) {
        return section_refuse(cluster, "insecure-skip-tls-verify",
                              "cannot be used with a certificate authority", err);
    }
    AUTO_FREE char *url =
        text_format("%s%s", strstr(server, "://") == NULL ? "https://" : "", server);
    AUTO_FREE char *login = NULL;
    out->server = url_without_login_new(url, &login);
    char *unescaped = login != NULL ? curl_easy_unescape(NULL, login, 0, NULL) : NULL;
    out->basic_login = text_copy(unescaped);
    curl_free(unescaped);
    out->tls_server_name = text_copy(section_string(cluster, "tls-server-name"));
    out->proxy_url = text_copy(proxy);
    return true;
}

static bool read_context(const json_object *files, const char *name, struct settings *out,
                         struct error *err)
{
    struct section context = {0};
    struct section cluster = {0};
    struct section user = {0};

    if (!find_entry(files, "context", name, &context, err) ||
        !find_entry(files, "cluster", section_string(context, "cluster"), &cluster, err) ||
        !read_cluster(cluster, out, err)) {
        return false;
    }
    out->namespace = text_copy(section_string(context, "namespace"));
    if (section_string(context, "user") == NULL) {
        return true;
    }
    return find_entry(files, "user", section_string(context, "user"), &user, err) &&
           kubeconfig_user_read(section_string(context, "user"), user, cluster, out, err);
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
    out->context = text_copy(context);
    return read_context(files, context, out, err);
}

/* Keeps the first context for each cluster and user. */
static void add_context(const json_object *files, const char *name, json_object *by_login)
{
    struct section context = {0};
    struct error ignored;

    if (text_is_empty(name)) {
        return;
    }
    /* One that is broken stays in, so that its audit says what is wrong. */
    (void)find_entry(files, "context", name, &context, &ignored);
    AUTO_FREE char *login = text_format("%s\n%s", text_or(section_string(context, "cluster"), name),
                                        text_or(section_string(context, "user"), ""));
    if (doc_at(by_login, login) == NULL) {
        doc_set_string(by_login, login, name);
    }
}

bool kubeconfig_contexts(const char *kubeconfig, json_object **out, struct error *err)
{
    AUTO_JSON json_object *files = doc_object_new();
    AUTO_JSON json_object *by_login = doc_object_new();

    if (!add_files(files, kubeconfig, err)) {
        return false;
    }
    DOC_EACH_MEMBER (file, files) {
        DOC_EACH_ITEM (item, doc_at(file.value, "contexts")) {
            add_context(files, doc_string_at(item.value, "name"), by_login);
        }
    }
    if (doc_is_empty(by_login)) {
        return refuse_files(files, "there is no context", err);
    }
    *out = doc_array_new();
    DOC_EACH_MEMBER (context, by_login) {
        doc_append(*out, doc_share(context.value));
    }
    return true;
}
