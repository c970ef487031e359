/* What is compared for each kind of owner, and what is not. docs/links.md gives the format. */
#pragma once

#include <stdio.h>

#include "policy/subject.h"

/* Start from {0}. */
struct coverage {
    json_object *kinds; /* by "group/kind" */
    size_t unowned;
    char *note; /* why Holdfast's rights were not checked, or NULL */
};

void coverage_done(struct coverage *coverage);

/* The context is a struct coverage, and the subject a workload. */
void coverage_add(void *context, const struct subject *subject);

/* The entry of a kind of owner, which is made if it is not there. */
json_object *coverage_of_kind(struct coverage *coverage, const struct config *config,
                              const char *group, const char *kind);

/* Adds a line to one of an entry's lists, unless it is there. */
void coverage_note(json_object *entry, const char *key, const char *text);

json_object *coverage_document_new(const struct coverage *coverage);
void coverage_print(const json_object *document, FILE *out);
