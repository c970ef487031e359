/* The AdmissionReview format, admission.k8s.io/v1. */
#pragma once

#include "policy/rule.h"

/* The most memory that the fields which rules read may take, once parsed. */
#define REVIEW_TREE_LIMIT (48 * MIB)

/* Every pointer borrows from `doc`. */
struct review {
    json_object *doc;
    size_t tree_bytes;
    const char *uid;
    const char *operation;
    const char *kind_name;
    const struct kind *kind; /* NULL where no rule applies: another kind, or a subresource */
    const char *namespace;
    const json_object *user_info;
    const json_object *object;
    const json_object *old;
    bool dry_run;
    char *unreadable; /* why the objects cannot be judged, or NULL */
};

/* Fails only if the request cannot be answered at all. Call review_done whatever it returns. */
bool review_parse(const struct config *config, const char *text, size_t size, enum stage stage,
                  struct review *out, struct error *err);
void review_done(struct review *review);

/* What the rules see of it. Borrows from every argument. */
struct subject review_subject(const struct review *review, const struct config *config,
                              const struct writer *writer, const struct lookup *lookup);

/* Start from {0}, which allows the write and says nothing. */
struct verdict {
    struct text denial;
    json_object *warnings;
    json_object *patch;
    json_object *audit_annotations;
};

void verdict_done(struct verdict *verdict);

/* The AdmissionReview that answers a request. */
json_object *review_response_new(const struct review *review, const struct verdict *verdict);
