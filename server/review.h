/* The request of an AdmissionReview, cut down to what the rules read. */
#pragma once

#include "policy/subject.h"

#define REVIEW_API_VERSION "admission.k8s.io/v1"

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
    struct writer writer;
    const json_object *object;
    const json_object *old;
    bool is_of_node; /* an update of one, which has no `kind` and only ever gets warnings */
    bool dry_run;
    bool is_fix;      /* it comes from Holdfast, or a command that an audit suggested */
    char *unreadable; /* why the objects cannot be judged, or NULL */
};

/* Fails only if the request cannot be answered at all. Call review_done whatever it returns. */
bool review_parse(const struct config *config, const char *text, size_t size, enum stage stage,
                  struct review *out, struct error *err);
void review_done(struct review *review);

/* What the rules see of it. Borrows from every argument. */
struct subject review_subject(const struct review *review, const struct config *config,
                              struct lookup *lookup);
