/* The config file, on top of the defaults and the built-in profiles. It holds no json-c tree, so
 * threads may share it once it is loaded. */
#pragma once

#include "policy/config/profile.h"

enum rule_id {
    RULE_TOLERATION,
    RULE_PLACEMENT,
    RULE_RBAC,
    RULE_ROLLOUT,
    RULE_UPGRADE,
    RULE_COUNT,
};

enum rule_mode {
    MODE_IGNORE,
    MODE_WARN,
    MODE_ENFORCE,
};

struct rule_config {
    enum rule_mode mode;
    bool repair;
    int64_t grace_ms; /* how long the controller lets a finding stand before it acts */
};

struct config {
    struct rule_config rules[RULE_COUNT];
    int64_t rollout_timeout_ms;
    int64_t owner_lag_ms;
    struct names exclude_namespaces;
    /* From a flag. A list of its own, since one more name would turn around the meaning of a list
     * of only exclusions. */
    struct names unrepaired_namespaces;
    struct names secret_namespaces;
    struct names break_glass_groups;
    struct names automation;
    struct names controllers; /* writers that always pass; not a key of the file */
    struct profile *profiles; /* the file's own come first */
    size_t profile_count;
};

/* `doc` is the parsed file, or NULL for the defaults. */
bool config_parse(const json_object *doc, struct config **out, struct error *err);
void config_free(struct config *config);
DEFINE_CLEANUP(config)

/* Whether any profile names this kind as its owner. */
bool config_has_owner(const struct config *config, const char *group, const char *kind);

/* Whether repair keeps out of the namespace. False for NULL. */
bool config_bars_repair(const struct config *config, const char *namespace);

/* As the config file and the holdfast.dev/ignore annotation spell it. */
const char *config_rule_name(enum rule_id rule);
