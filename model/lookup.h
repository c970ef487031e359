/* How a rule reads other objects: from the API server, a cache or a set of files. */
#pragma once

#include "base/json/skim.h"
#include "model/object.h"

enum lookup_status {
    LOOKUP_FOUND,
    LOOKUP_ABSENT,  /* it is known not to exist */
    LOOKUP_UNKNOWN, /* the source could not tell */
};

/* Requests that a source may want to serve in a way of their own. */
enum lookup_topic {
    LOOKUP_OTHER,
    LOOKUP_OWNER,     /* what an ownerReference names */
    LOOKUP_OPERATORS, /* the Deployments of all operators: the same list for every subject */
    LOOKUP_NAMESPACE, /* for its labels and annotations, which may be a moment old */
    LOOKUP_CONFIG,    /* a ConfigMap or a Secret that a workload uses */
    LOOKUP_INDEX,     /* a list of the objects that have a term of policy/index.h */
    LOOKUP_SCHEMA,    /* the CustomResourceDefinition of a kind */
    LOOKUP_OPERATED,  /* an operator's ClusterServiceVersion, for the kinds that it owns */
    LOOKUP_LINKS,     /* what the controller has learned of a kind of owner */
};

#define LOOKUP_ANY_NAMESPACE "*"

/* Of the keys that name no object of the cluster. */
#define LOOKUP_OWN_GROUP "holdfast.dev"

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
    bool if_at_hand;            /* not worth a request where nothing keeps a copy */
    const char *label_selector; /* for a list: a source may use it to read less */
    const char *field_selector; /* for a list: only the API server can answer */
    size_t most;                /* for a list: a source may stop at this many, unless it is 0 */
    bool may_lag;               /* for a list: one that is a moment old will do */
    unsigned kinds;     /* for an index: the traits of the kinds that it must have seen all of */
    bool after_subject; /* a copy that was read before the subject last changed will not do */
    const char *uid;    /* for an owner: a copy with another UID may be of its predecessor */
};

struct lookup {
    /* On LOOKUP_FOUND the caller owns *out. On LOOKUP_UNKNOWN, why says what was missing. */
    enum lookup_status (*get)(void *context, const struct lookup_key *key, json_object **out,
                              struct error *why);
    void *context;
};

enum lookup_status lookup_get(const struct lookup *lookup, const struct lookup_key *key,
                              json_object **out, struct error *why);

/* Of the topic LOOKUP_NAMESPACE. */
enum lookup_status lookup_namespace(const struct lookup *lookup, const char *name, bool if_at_hand,
                                    json_object **out, struct error *why);

/* For the topics LOOKUP_SCHEMA and LOOKUP_LINKS. The key's namespace and name are the two given. */
struct lookup_key lookup_key_about_kind(enum lookup_topic topic, const char *group,
                                        const char *kind);

/* What is read for LOOKUP_SCHEMA. */
extern const struct shape lookup_schema_shape[];

/* "group/kind/namespace/name". No part but the last can hold a slash. */
char *lookup_key_print(const struct lookup_key *key);

/* An object's own key. Borrows from both; `api` is its apiVersion, split. */
struct lookup_key lookup_key_of(const json_object *object, const struct api_version *api);

/* The reverse of lookup_key_print. Cuts `text` up, and borrows from it. */
struct lookup_key lookup_key_split(char *text);

/* A lookup that asks its source once for each key, so that all who use it see the same objects.
 * Set the source, and leave the rest zero. Other lists than that of the operators are not kept. */
struct lookup_memo {
    struct lookup source;
    json_object *answers; /* by key: the result, null if it is absent, or why it is unknown */
};

void lookup_memo_done(struct lookup_memo *memo);

/* The context is a struct lookup_memo. */
enum lookup_status lookup_memo_get(void *context, const struct lookup_key *key, json_object **out,
                                   struct error *why);
