/* How one verdict reads other objects. It asks its source once for each, so that all rules see the
 * same version. The source is a set of files, an audit, the controller or a server. */
#pragma once

#include "base/table.h"
#include "model/key.h"
#include "model/nodes.h"

enum lookup_status {
    LOOKUP_FOUND,
    LOOKUP_ABSENT,  /* it is known not to exist */
    LOOKUP_UNKNOWN, /* the source could not tell */
};

/* How old an answer may be. Each allows what those before it do. */
enum lookup_age {
    AGE_CURRENT,
    AGE_SINCE_SUBJECT, /* a copy that was read after the subject last changed will do */
    AGE_RECENT,        /* so will one that is a moment old */
    AGE_AT_HAND,       /* it is not worth a request where nothing keeps a copy */
};

#define LOOKUP_ANY_NAMESPACE "*"

/* The group of the keys that name no object of the cluster. Of the kinds Schema and Links, the
 * namespace and the name are the group and the kind that they are about. */
#define OWN_GROUP "holdfast.dev"
#define SCHEMA_KIND "Schema"
#define LINKS_KIND "Links"

struct object_query {
    struct object_key key;
    const struct shape *shape; /* the fields that are needed, where that is not the usual ones */
    enum lookup_age age;
    const json_object *reference; /* the ownerReference, if it is asked for as an owner */
};

struct list_query {
    struct object_key collection;
    unsigned traits;            /* in place of a collection: all kinds that have one of these */
    const char *term;           /* of policy/index.h, for a source that keeps an index */
    const char *label_selector; /* for one that asks the API server, to read less */
    const char *field_selector; /* only the API server can answer that */
    bool (*accepts)(const void *filter, const json_object *object); /* NULL for all */
    const void *filter;
    const struct shape *shape;
    enum lookup_age age;
    size_t most;        /* 0 for all */
    bool needs_the_end; /* if there are `most` with the term, an index may give NULL for them */
};

/* On LOOKUP_FOUND the caller owns *out. On LOOKUP_UNKNOWN, why says what was missing. */
struct lookup_source {
    enum lookup_status (*get)(void *context, const struct object_query *query, json_object **out,
                              struct error *why);
    enum lookup_status (*list)(void *context, const struct list_query *query, json_object **out,
                               struct error *why);
    struct nodes *(*nodes)(void *context); /* NULL if they are unknown */
    /* Unless NULL, it stands in for nodes_select, to note less than that all nodes were read. */
    struct node_selection (*select_nodes)(void *context, const struct needs *needs);
};

/* Set the first three, and leave the rest zero. */
struct lookup {
    const struct lookup_source *source;
    void *context;
    bool is_offline; /* there is no cluster behind it, as with files */
    struct table answers;
};

#define AUTO_LOOKUP AUTO(lookup_done)

/* It may be used again, and then asks its source afresh. */
void lookup_done(struct lookup *lookup);

enum lookup_status lookup_get(struct lookup *lookup, const struct object_query *query,
                              json_object **out, struct error *why);
enum lookup_status lookup_list(struct lookup *lookup, const struct list_query *query,
                               json_object **out, struct error *why);

/* For callers to whom absent and unknown are alike: both give NULL. */
json_object *lookup_get_new(struct lookup *lookup, const struct object_query *query);
json_object *lookup_list_new(struct lookup *lookup, const struct list_query *query);

/* A NULL name is absent. Unless the age is AGE_CURRENT, only labels and annotations come. */
enum lookup_status lookup_namespace(struct lookup *lookup, const char *name, enum lookup_age age,
                                    json_object **out);

/* The CustomResourceDefinition of a kind, cut down to lookup_schema_shape. */
enum lookup_status lookup_schema(struct lookup *lookup, const char *group, const char *kind,
                                 json_object **out);
extern const struct shape lookup_schema_shape[];

/* What the controller has learned of a kind of owner, or NULL. */
json_object *lookup_links_new(struct lookup *lookup, const char *group, const char *kind);

/* NULL if they are unknown. */
struct nodes *lookup_nodes(const struct lookup *lookup);

/* Whether there is a finding may hang on the classes of these, but not on their numbers. */
struct node_selection lookup_select_nodes(const struct lookup *lookup, const struct needs *needs);

/* For sources: appends the object to the list if the query accepts it. False once that is full. */
bool list_query_offer(const struct list_query *query, const json_object *object, json_object *list);

/* For sources: with no cluster, no namespace is terminating, and it is no hosted OpenShift. */
bool lookup_is_absent_offline(const struct object_key *key);
