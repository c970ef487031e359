/* What is known of one operator: where its custom resource keeps placement, and which RBAC objects
 * are its own. docs/configuration.md describes each key. */
#pragma once

#include "policy/setting.h"

enum catch_all {
    CATCH_ALL_AUTO,
    CATCH_ALL_NEVER,
};

struct profile {
    char *name;
    char *owner_group;
    char *owner_kind;
    char *owner_resource;
    struct names daemon_sets;
    char *node_selector;
    char *tolerations;
    struct names extra_node_selector_keys;
    enum catch_all catch_all;
    struct names rbac_names;
    struct labels rbac_labels;
    char *rbac_record_annotation;
    struct names writers;
    bool built_in;
};

/* Reads the profile at `pointer` in a config file. Call profile_done whatever this returns. */
bool profile_read(const json_object *root, const char *pointer, struct profile *out,
                  struct error *err);
void profile_done(struct profile *profile);

bool profile_has_owner(const struct profile *profile, const char *group, const char *kind);
bool profile_covers(const struct profile *profile, const char *daemon_set_name);
bool profile_selects_rbac(const struct profile *profile, const json_object *object);
