/* The config file, on top of the defaults and the built-in profiles. It holds no json-c tree, so
 * threads may share it once it is loaded. */
#pragma once

#include "policy/config/override.h"
#include "policy/fields.h"

#define HIGHEST_MOST_ROLLOUTS 20

struct config {
    const struct rule *const *rules; /* by id */
    size_t rule_count;
    int api_version; /* these two are only checked */
    int kind;
    struct settings_by_rule settings;
    struct override *overrides;
    size_t override_count;
    struct fields *fields;
    int64_t rollout_timeout_ms;
    int64_t owner_lag_ms;
    int64_t longest_unlock_ms;
    size_t most_rollouts; /* that repairs have started, at once */
    struct names exclude_namespaces;
    /* From a flag. A list of its own, since one more name would turn around the meaning of a list
     * of only exclusions. */
    struct names unrepaired_namespaces;
    bool repair_needs_opt_in; /* from a flag; see opt_in_label in policy/rule.h */
    struct names secret_namespaces;
    struct names break_glass_groups;
    struct names automation;
    rule_set left_out;        /* from a flag: these rules do not run, whatever the file says */
    struct names controllers; /* writers that always pass; not a key of the file */
    struct profile *profiles; /* the file's own come first */
    size_t profile_count;
};

/* `doc` is the parsed file, or NULL for the defaults. `rules` ends in NULL, and is borrowed. */
bool config_parse(const json_object *doc, const struct rule *const *rules, struct config **out,
                  struct error *err);
void config_free(struct config *config);
DEFINE_CLEANUP(config)

/* Whether the file may have this key at its top. */
bool config_has_key(const char *key);

bool config_has_profile(const struct config *config, const char *name);

/* `name` points to each profile for the kind of `typed`, which is an owner or a reference to one.
 */
#define PROFILES_EACH(name, config, typed)                                                        \
    for (const struct profile *(name) = config_next_profile(config, typed, NULL); (name) != NULL; \
         (name) = config_next_profile(config, typed, name))

const struct profile *config_next_profile(const struct config *config, const json_object *typed,
                                          const struct profile *previous);

/* Whether any profile names this kind as its owner. */
bool config_has_owner(const struct config *config, const char *group, const char *kind);

/* Whether repair keeps out of the namespace. False for NULL. */
bool config_bars_repair(const struct config *config, const char *namespace);

/* Whether the rule is on anywhere: at the top of the file, or by an override. */
bool config_may_run(const struct config *config, size_t rule);

bool config_reads_namespace_labels(const struct config *config);

/* The id of the rule of that name, or else rule_count. */
size_t config_find_rule(const struct config *config, const char *name);
