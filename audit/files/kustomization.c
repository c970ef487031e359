#include "audit/files/kustomization.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "base/table.h"
#include "base/yaml/reader.h"
#include "kube/url.h"

/* A name, or a map that has names under `key`, or a list of either. */
static const struct field {
    const char *name;
    enum kustomize_role role;
    const char *key;
    const char *plugin; /* the kind that has it; NULL for a kustomization */
} fields[] = {
    {"resources", .role = ROLE_RESOURCE},
    {"bases", .role = ROLE_RESOURCE},
    {"components", .role = ROLE_RESOURCE},
    {"patches", ROLE_PATCH, .key = "path"},
    {"patchesStrategicMerge", .role = ROLE_PATCH},
    {"patchesJson6902", ROLE_PATCH, .key = "path"},
    {"configMapGenerator", ROLE_DATA, .key = "files"},
    {"secretGenerator", ROLE_DATA, .key = "files"},
    {"configurations", .role = ROLE_DATA},
    {"replacements", ROLE_DATA, .key = "path"},
    {"path", ROLE_PATCH, .plugin = "PatchTransformer"},
    {"path", ROLE_PATCH, .plugin = "PatchJson6902Transformer"},
    {"paths", ROLE_PATCH, .plugin = "PatchStrategicMergeTransformer"},
    {"replacements", ROLE_DATA, "path", "ReplacementTransformer"},
    {"files", ROLE_DATA, .plugin = "ConfigMapGenerator"},
    {"files", ROLE_DATA, .plugin = "SecretGenerator"},
};

struct reading {
    struct kustomization *kustomization;
    const char *folder; /* where its names start, and those in its plugins too */
    struct table plugin_files;
};

char *kustomization_find_new(const char *folder)
{
    static const char *const names[] = {"kustomization.yaml", "kustomization.yml", "Kustomization"};

    for (size_t i = 0; i < ARRAY_LEN(names); i++) {
        AUTO_FREE char *file = path_join(folder, names[i]);

        if (path_is_file(file)) {
            return path_resolve_new(file);
        }
    }
    return NULL;
}

/* NULL for a URL, or for what is written in place. */
static char *input_file_new(const char *folder, const char *name)
{
    AUTO_FREE char *path = path_join(folder, name);

    return path_is_file(path) ? path_resolve_new(path) : kustomization_find_new(path);
}

/* False if the name is no file's. */
static bool add_input(const struct reading *reading, const char *name, enum kustomize_role role)
{
    /* A generator's file may be given as KEY=FILE. */
    const char *equals = role == ROLE_DATA ? strchr(name, '=') : NULL;
    AUTO_FREE char *file = input_file_new(reading->folder, equals != NULL ? equals + 1 : name);

    if (file != NULL && role > doc_int_at(reading->kustomization->inputs, file)) {
        doc_set_int(reading->kustomization->inputs, file, role);
    }
    return file != NULL;
}

static void note_only_rendered(const struct reading *reading, const char *what, const char *name)
{
    if (reading->kustomization->only_rendered == NULL) {
        AUTO_FREE char *shown = url_without_login_new(name, NULL);

        reading->kustomization->only_rendered = text_format("%s%s", what, shown);
    }
}

static void add_inputs(const struct reading *reading, const json_object *value, const char *key,
                       enum kustomize_role role)
{
    if (!text_is_empty(doc_string(value))) {
        if (!add_input(reading, doc_string(value), role) && role == ROLE_RESOURCE) {
            note_only_rendered(reading, "", doc_string(value));
        }
    } else if (doc_object(value) != NULL && key != NULL) {
        add_inputs(reading, doc_at(value, key), key, role);
    }
    DOC_EACH_ITEM (item, value) {
        add_inputs(reading, item.value, key, role);
    }
}

static void add_chart(const struct reading *reading, const json_object *chart, const char *home)
{
    const char *name =
        text_or(doc_string_at(chart, "name"), text_or(doc_string_at(chart, "chartName"), ""));
    const char *folder = text_or(home, "charts");
    AUTO_FREE char *vendored = text_format("%s/%s/Chart.yaml", folder, name);
    /* Where Kustomize leaves a chart that it has pulled. */
    AUTO_FREE char *pulled = text_format("%s/%s-%s/%s/Chart.yaml", folder, name,
                                         text_or(doc_string_at(chart, "version"), ""), name);

    add_input(reading, vendored, ROLE_CHART);
    add_input(reading, pulled, ROLE_CHART);
    for (const char *const *key = DOC_PATH("valuesFile", "additionalValuesFiles", "values");
         *key != NULL; key++) {
        add_inputs(reading, doc_at(chart, *key), NULL, ROLE_DATA);
    }
    note_only_rendered(reading, "the chart ", name);
}

static void keep_document(void *context, const struct yaml_part *part)
{
    if (!part->is_item) {
        doc_append(context, doc_share(part->value));
    }
}

/* Of the file, or with NULL of the text. NULL after an error, which whoever checks the file
 * reports. */
static json_object *documents_new(const char *file, const char *text)
{
    AUTO_TEXT struct text contents = {0};
    AUTO_JSON json_object *documents = doc_array_new();
    struct yaml_fault ignored;

    text_append(&contents, text);
    if ((file != NULL && !file_read(file, YAML_FILE_LIMIT, &contents, &ignored.cause)) ||
        !yaml_parse_stream(&contents, &(struct yaml_input){0}, keep_document, documents,
                           &ignored)) {
        return NULL;
    }
    return STEAL(documents);
}

static void add_fields(const struct reading *reading, const json_object *doc, const char *plugin)
{
    ARRAY_EACH (field, fields, ARRAY_LEN(fields)) {
        if (text_equal(plugin, field->plugin)) {
            add_inputs(reading, doc_at(doc, field->name), field->key, field->role);
        }
    }
    if (text_equal(plugin, "HelmChartInflationGenerator")) {
        add_chart(reading, doc, doc_string_at(doc, "chartHome"));
    }
}

/* `name` is a file of plugins, a folder whose kustomization lists such, or plugins written in
 * place. */
static void read_plugins(struct reading *reading, const char *folder, const char *name)
{
    AUTO_FREE char *file = input_file_new(folder, name);

    if (file != NULL && table_has(&reading->plugin_files, file)) {
        return;
    }
    AUTO_JSON json_object *documents = documents_new(file, name);
    AUTO_FREE char *inner = file != NULL ? path_folder_new(file) : NULL;

    if (file != NULL) {
        table_put(&reading->plugin_files, file, NULL);
    }
    DOC_EACH_ITEM (document, documents) {
        add_fields(reading, document.value, text_or(doc_string_at(document.value, "kind"), "none"));
        DOC_EACH_ITEM (resource, file != NULL ? doc_at(document.value, "resources") : NULL) {
            if (doc_string(resource.value) != NULL) {
                read_plugins(reading, inner, doc_string(resource.value));
            }
        }
    }
}

static void read_fields(struct reading *reading, const json_object *doc)
{
    add_fields(reading, doc, NULL);
    for (const char *const *list = DOC_PATH("generators", "transformers", "validators");
         *list != NULL; list++) {
        DOC_EACH_ITEM (item, doc_at(doc, *list)) {
            if (!text_is_empty(doc_string(item.value))) {
                add_input(reading, doc_string(item.value), ROLE_RESOURCE);
                read_plugins(reading, reading->folder, doc_string(item.value));
            }
        }
    }
    DOC_EACH_ITEM (chart, doc_at(doc, "helmCharts")) {
        add_chart(reading, chart.value, doc_string_at(doc, "helmGlobals", "chartHome"));
    }
    DOC_EACH_ITEM (chart, doc_at(doc, "helmChartInflationGenerator")) {
        add_chart(reading, chart.value, doc_string_at(chart.value, "chartHome"));
    }
}

/* Flux has a kind of the same name, and people give its file the same name too. */
static bool is_kustomization(const json_object *doc)
{
    const char *api_version = doc_string_at(doc, "apiVersion");

    return doc_object(doc) != NULL &&
           (api_version == NULL || text_starts_with(api_version, "kustomize.config.k8s.io/"));
}

struct kustomization *kustomization_read_new(const char *file)
{
    AUTO_FREE char *folder = path_folder_new(file);
    AUTO_JSON json_object *documents = documents_new(file, "");
    const json_object *doc = doc_item(documents, 0);

    if (!is_kustomization(doc)) {
        return NULL;
    }
    struct reading reading = {memory_new(sizeof *reading.kustomization), .folder = folder};
    reading.kustomization->is_component = text_equal(doc_string_at(doc, "kind"), "Component");
    reading.kustomization->inputs = doc_object_new();
    read_fields(&reading, doc);
    table_done(&reading.plugin_files);
    return reading.kustomization;
}

void kustomization_free(void *kustomization)
{
    json_object_put(((struct kustomization *)kustomization)->inputs);
    free(((struct kustomization *)kustomization)->only_rendered);
    free(kustomization);
}
