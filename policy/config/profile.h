/* What is known of one operator: where its custom resource keeps placement, and which RBAC objects
 * are its own. docs/configuration.md describes each key. */
#pragma once

#include "policy/config/link.h"

enum catch_all {
    CATCH_ALL_AUTO,
    CATCH_ALL_NEVER,
};

/* When the profile's default tolerations stand in for the owner's. */
enum default_when {
    DEFAULT_WHEN_ABSENT,
    DEFAULT_WHEN_EMPTY,    /* absent, or an empty list */
    DEFAULT_WHEN_UNSTORED, /* absent from a manifest that the API server has yet to default */
};

struct links {
    struct link *items;
    size_t count;
};

/* The links whose `seen` has one owner. */
struct seen_by {
    const struct link **links;
    size_t count;
};

struct profile {
    char *name;
    char *owner_group;
    char *owner_kind;
    char *owner_resource;
    struct names workloads[MOST_KINDS]; /* by kind_index; none means all */
    char *node_selector;
    char *tolerations;
    char *default_tolerations; /* these two are JSON text, since threads may not share a tree */
    char *extra_tolerations;
    enum default_when default_when;
    struct names extra_node_selector_keys;
    enum catch_all catch_all;
    struct names rbac_names;
    struct labels rbac_labels;
    char *rbac_record_annotation;
    struct names writers;
    struct labels image_fields; /* these two map container names to pointers */
    struct labels resource_fields;
    char *priority_class_field;
    struct names operator_deployments;
    struct names image_variables;
    bool sets_image;
    /* Certain links to pod fields. Those that the keys above stand for come first. */
    struct links links;
    struct links place_links; /* certain links to a pointer in a child */
    struct links tentative_links;
    struct table by_seen_owner; /* a struct seen_by each, of the last two */
    struct names ignored_links; /* pointers from which nothing is inferred or learned */
    bool has_only_links;
    bool built_in;
};

/* Before profile_read: fills in what a user's profile, whose keys these are, takes from the one
 * among `built_ins` that has its name or its owner. */
bool profile_inherit(const json_object *keys, const json_object *built_ins, struct profile *out,
                     struct error *err);

/* Reads the profile at `pointer` in a config file. Call profile_done whatever this returns. */
bool profile_read(const json_object *root, const char *pointer, struct profile *out,
                  struct error *err);
void profile_done(struct profile *profile);

bool profile_has_owner(const struct profile *profile, const char *group, const char *kind);

/* Whether it names workloads of that kind, instead of covering all of them. */
bool profile_names_workloads(const struct profile *profile, const struct kind *kind);
bool profile_covers(const struct profile *profile, const struct kind *kind, const char *name);

/* Whether one of its links is about that workload. `owner_name` may be "*". */
bool profile_link_covers(const struct profile *profile, const struct link *link,
                         const struct kind *kind, const char *name, const char *owner_name);

/* Whether its keys nodeSelector and tolerations hold for workloads of that kind. */
bool profile_places(const struct profile *profile, const struct kind *kind);

/* Whether its default tolerations stand in for those of this owner. It has a `tolerations`. */
bool profile_takes_default(const struct profile *profile, const json_object *owner);

/* Whether it maps any of its owner's fields to a workload's, beyond placement. */
bool profile_maps_fields(const struct profile *profile);

/* `owner_key` is from link_owner_key_new. */
struct seen_by profile_seen_by(const struct profile *profile, const char *owner_key);

/* What its links to pointers have seen of that owner, as those of policy/family/history.h. */
json_object *profile_seen_links_new(const struct profile *profile, const json_object *owner);

bool profile_selects_rbac(const struct profile *profile, const json_object *object);
