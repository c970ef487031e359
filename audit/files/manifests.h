/* Finds the Kubernetes objects in a file: YAML documents, JSON values, and the items of Lists. */
#pragma once

#include "audit/files/files.h"

struct manifest_reader {
    /* Gets each object that has an apiVersion and a kind, and may change it. */
    void (*visit)(void *context, json_object *object, const struct source *source);
    void *context;
    struct report *errors; /* NULL to pass over them */
};

/* Documents that are plainly something else, such as Helm values, are passed over. After a syntax
 * error the rest of the file is lost. */
void manifests_read(const struct file *file, const struct manifest_reader *reader);
