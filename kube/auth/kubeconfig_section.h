/* A map in a kubeconfig file. Errors give the file, the line and the key. */
#pragma once

#include "kube/auth/pem_file.h"
#include "kube/auth/settings.h"

struct section {
    const char *file;
    const json_object *map;
};

/* Always false. */
bool section_refuse(struct section section, const char *key, const char *problem,
                    struct error *err);

/* NULL if it is empty. */
const char *section_string(struct section section, const char *key);

/* A relative path starts from the section's file. NULL for NULL. */
char *section_path_new(struct section section, const char *path);

/* From KEY, which names a file, or from KEY-data. */
bool section_read_pem(struct section section, const char *key, struct pem_file *out,
                      struct error *err);
