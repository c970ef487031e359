/* The custom resource that owns an object, and the profile that describes it. */
#pragma once

#include "policy/subject.h"

/* What the functions below read of a workload, beside its name. */
#define OWNER_FIELDS                                                          \
    "/metadata/ownerReferences/apiVersion", "/metadata/ownerReferences/kind", \
        "/metadata/ownerReferences/name", "/metadata/ownerReferences/uid",    \
        "/metadata/ownerReferences/controller"

enum owner_state {
    OWNER_NONE,
    OWNER_NAMED, /* by a reference, and not yet read */
    OWNER_FOUND,
    OWNER_GONE,    /* missing, replaced or terminating */
    OWNER_UNKNOWN, /* unreadable, or one of several */
};

struct owner {
    enum owner_state state;
    const json_object *reference;
    const struct profile *profile;
    bool uncovered; /* its kind has `profile`, but no profile covers this workload */
    json_object *object;
    char *title;
    char *why; /* for OWNER_GONE and OWNER_UNKNOWN: a clause such as "its owner X is missing" */
};

#define AUTO_OWNER AUTO(owner_done)
void owner_done(struct owner *owner);

/* Whether an ownerReference points at a custom resource, or at a kind that a profile names. */
bool owner_is_custom(const struct config *config, const json_object *reference);

/* Says whose child the subject is, by subject_owner. Reads nothing. */
struct owner owner_identify(const struct subject *subject);

/* Moves an OWNER_NAMED on, through the lookup. */
void owner_read(const struct subject *subject, struct owner *owner);

/* Its profile, if that covers the workload; or NULL. */
const struct profile *owner_profile(const struct owner *owner);

/* Whether two ownerReferences mean one object. */
bool owner_same(const json_object *reference, const json_object *other);
