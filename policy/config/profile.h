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
    struct link *links; /* those that the keys above stand for come first */
    size_t link_count;
    struct link *place_links; /* those whose `to` is a pointer, unless they are tentative */
    size_t place_link_count;
    struct table
        seen_links; /* by owner, the `seen` of all such links, as the items of a JSON list */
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

/* What its links to pointers have seen of that owner, as those of policy/family/history.h. */
json_object *profile_seen_links_new(const struct profile *profile, const json_object *owner);

bool profile_selects_rbac(const struct profile *profile, const json_object *object);
