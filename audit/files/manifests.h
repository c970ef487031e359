/* Finds the Kubernetes objects in files: YAML documents, JSON values, and the items of Lists. */
#pragma once

#include "audit/files/packed.h"
#include "audit/report/report.h"
#include "base/yaml/reader.h"

/* Start from {0}. */
struct manifests {
    struct packed_list objects; /* each has an apiVersion and a kind */
    json_object *file_names;
    struct yaml_input input;
};

void manifests_done(struct manifests *manifests);

/* Adds a file's objects, and reports its errors. Documents that are plainly something else, such as
 * Helm values, are passed over. After a syntax error the rest of the file is lost. */
void manifests_read(struct manifests *manifests, const char *file, const struct text *contents,
                    struct report *report);
