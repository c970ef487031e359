#include "kube/auth/kubeconfig_section.h"

#include <string.h>

#include "base/base64.h"
#include "base/json/pointer.h"
#include "base/yaml/lines.h"

bool section_refuse(struct section section, const char *key, const char *problem, struct error *err)
{
    AUTO_FREE char *pointer = pointer_join("", key);

    return error_set(err, "%s: line %zu: %s %s", section.file, yaml_line_at(section.map, pointer),
                     key, problem);
}

bool section_expect(struct section section, json_type type, const char *const *keys,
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
            return section_refuse(section, *keys, problem, err);
        }
    }
    return true;
}

const char *section_string(struct section section, const char *key)
{
    return text_or(doc_string_at(section.map, key), NULL);
}

char *section_path_new(struct section section, const char *path)
{
    const char *slash = strrchr(text_or(section.file, ""), '/');

    if (path == NULL || path[0] == '/' || slash == NULL) {
        return text_copy(path);
    }
    return text_format("%.*s/%s", (int)(slash - section.file), section.file, path);
}

bool section_read_pem(struct section section, const char *key, struct pem_source *out,
                      struct error *err)
{
    AUTO_FREE char *data_key = text_format("%s-data", key);
    AUTO_TEXT struct text data = {0};

    if (!section_expect(section, json_type_string, DOC_PATH(key, data_key), err)) {
        return false;
    }
    if (!base64_decode(section_string(section, data_key), &data)) {
        return section_refuse(section, data_key, "is not base64", err);
    }
    if (data.size > 0 && section_string(section, key) != NULL) {
        return section_refuse(section, key, "is given both as a file and as data; keep one", err);
    }
    out->data = data.size > 0 ? text_steal(&data) : NULL;
    out->path = section_path_new(section, section_string(section, key));
    return true;
}
