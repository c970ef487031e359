/* Finds the Kubernetes objects in files: YAML documents, JSON values, and the items of Lists. */
#pragma once

#include "audit/files/packed.h"
#include "base/yaml/reader.h"

#define MANIFEST_FILE_LIMIT (512 * MIB)

/* Start from {0}. */
struct manifests {
    struct packed_list objects; /* each has an apiVersion and a kind */
    struct origins origins;
    struct yaml_input input;
};

void manifests_done(struct manifests *manifests);

/* Adds a file's objects, and reports its errors. Documents that are plainly something else, such as
 * Helm values, are passed over. After a syntax error the rest of the file is lost. The origin must
 * be one of the manifests' own. */
void manifests_read(struct manifests *manifests, const struct origin *origin, struct text *contents,
                    struct report *report);

/* Only reports a syntax error, and is false then. */
bool manifests_check_syntax(struct manifests *manifests, const struct origin *origin,
                            struct text *contents, struct report *report);

/* Whether the value is a manifest, or a list that holds one. */
bool manifests_are_in(const json_object *value);
