#include "kube/auth/kubeconfig_section.h"

#include "base/base64.h"
#include "base/json/pointer.h"
#include "base/path.h"
#include "base/yaml/lines.h"

bool section_refuse(struct section section, const char *key, const char *problem, struct error *err)
{
    AUTO_FREE char *pointer = pointer_join("", key);

    return error_set(err, "%s: line %zu: %s %s", section.file, yaml_line_at(section.map, pointer),
                     key, problem);
}

const char *section_string(struct section section, const char *key)
{
    return text_or(doc_string_at(section.map, key), NULL);
}

char *section_path_new(struct section section, const char *path)
{
    AUTO_FREE char *folder = path_folder_new(section.file);

    return path != NULL ? path_join(folder, path) : NULL;
}

bool section_read_pem(struct section section, const char *key, struct pem_file *out,
                      struct error *err)
{
    AUTO_FREE char *data_key = text_format("%s-data", key);
    AUTO_TEXT struct text data = {0};

    if (!base64_decode(section_string(section, data_key), &data)) {
        return section_refuse(section, data_key, "is not base64", err);
    }
    if (data.size > 0 && section_string(section, key) != NULL) {
        return section_refuse(section, key, "is given both as a file and as data; keep one", err);
    }
    out->path = section_path_new(section, section_string(section, key));
    return data.size == 0 || pem_file_make(out, data.data, err);
}
