#include "audit/files/kustomization.h"

#include <stdlib.h>
#include <string.h>

#include "base/file.h"
#include "base/path.h"
#include "base/yaml/reader.h"

/* Each field is a list of names, or of maps that have one name or a list of them under `key`. */
static const struct {
    const char *field;
    const char *key;
    enum kustomize_role role;
} fields[] = {
    {"resources", NULL, ROLE_RESOURCE},
    {"bases", NULL, ROLE_RESOURCE},
    {"components", NULL, ROLE_RESOURCE},
    {"generators", NULL, ROLE_RESOURCE},
    {"transformers", NULL, ROLE_RESOURCE},
    {"validators", NULL, ROLE_RESOURCE},
    {"patches", "path", ROLE_PATCH},
    {"patchesStrategicMerge", NULL, ROLE_PATCH},
    {"patchesJson6902", "path", ROLE_PATCH},
    {"configMapGenerator", "files", ROLE_DATA},
    {"secretGenerator", "files", ROLE_DATA},
    {"configurations", NULL, ROLE_DATA},
    {"replacements", "path", ROLE_DATA},
    {"helmCharts", "valuesFile", ROLE_DATA},
    {"helmCharts", "additionalValuesFiles", ROLE_DATA},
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

/* A name may also be a URL, or a patch written in place. Neither is a file. */
static void add_input(struct kustomization *kustomization, const char *folder, const char *name,
                      enum kustomize_role role)
{
    /* A generator's file may be given as KEY=FILE. */
    const char *equals = role == ROLE_DATA ? strchr(name, '=') : NULL;
    AUTO_FREE char *path = path_join(folder, equals != NULL ? equals + 1 : name);
    char *file = path_is_file(path) ? path_resolve_new(path) : kustomization_find_new(path);

    if (file != NULL) {
        kustomization->inputs = memory_grow(kustomization->inputs, kustomization->input_count,
                                            sizeof *kustomization->inputs);
        kustomization->inputs[kustomization->input_count++] =
            (struct kustomization_input){file, role};
    }
}

static void add_inputs(struct kustomization *kustomization, const char *folder,
                       const json_object *value, size_t field)
{
    if (!text_is_empty(doc_string(value))) {
        add_input(kustomization, folder, doc_string(value), fields[field].role);
    } else if (doc_object(value) != NULL && fields[field].key != NULL) {
        add_inputs(kustomization, folder, doc_at(value, fields[field].key), field);
    }
    DOC_EACH_ITEM (item, value) {
        add_inputs(kustomization, folder, item.value, field);
    }
}

static bool keep_first_document(void *context, const struct yaml_part *part, struct error *err)
{
    json_object **first = context;

    (void)err;
    if (*first == NULL && !part->is_item) {
        *first = doc_share(part->value);
    }
    return true;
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
    AUTO_TEXT struct text contents = {0};
    AUTO_JSON json_object *doc = NULL;
    struct error ignored;

    if (!file_read(file, YAML_FILE_LIMIT, &contents, &ignored) ||
        !yaml_parse_stream(&contents, &(struct yaml_input){0}, keep_first_document, &doc,
                           &ignored) ||
        !is_kustomization(doc)) {
        return NULL;
    }
    struct kustomization *kustomization = memory_new(sizeof *kustomization);
    kustomization->is_component = text_equal(doc_string_at(doc, "kind"), "Component");
    for (size_t i = 0; i < ARRAY_LEN(fields); i++) {
        add_inputs(kustomization, folder, doc_at(doc, fields[i].field), i);
    }
    return kustomization;
}

void kustomization_free(struct kustomization *kustomization)
{
    if (kustomization == NULL) {
        return;
    }
    for (size_t i = 0; i < kustomization->input_count; i++) {
        free(kustomization->inputs[i].file);
    }
    free(kustomization->inputs);
    free(kustomization);
}
