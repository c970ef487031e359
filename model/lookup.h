/* How a rule reads other objects: from the API server, a cache or a set of files. */
#pragma once

#include "base/json/skim.h"

enum lookup_status {
    LOOKUP_FOUND,
    LOOKUP_ABSENT,  /* it is known not to exist */
    LOOKUP_UNKNOWN, /* the source could not tell */
};

/* Requests that a source may want to serve in a way of their own. */
enum lookup_topic {
    LOOKUP_OTHER,
    LOOKUP_OPERATORS, /* the Deployments of all operators: the same list for every subject */
    LOOKUP_INPUT,     /* a ConfigMap or a Secret that a workload uses */
};

#define LOOKUP_ANY_NAMESPACE "*"

struct lookup_key {
    const char *group;
    const char *version; /* NULL for any */
    const char *kind;
    const char *namespace; /* ignored for a cluster-scoped kind; for a list, NULL means all */
    const char *name;
    /* With a NULL name the result is a list: of the objects that this accepts. */
    bool (*accepts)(const void *filter, const json_object *object);
    const void *filter;
    const struct shape *shape; /* the fields that are needed, where that is not the usual ones */
    enum lookup_topic topic;
};

struct lookup {
    /* On LOOKUP_FOUND the caller owns *out. On LOOKUP_UNKNOWN, why says what was missing. */
    enum lookup_status (*get)(void *context, const struct lookup_key *key, json_object **out,
                              struct error *why);
    void *context;
};
