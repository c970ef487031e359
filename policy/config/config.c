#include "policy/config/config.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/pointer.h"
#include "base/yaml/reader.h"

enum {
    DEFAULT_GRACE_MS = 10000,
};

static const char defaults[] =
    "rolloutTimeout: 10m\n"
    "mostRollouts: 3\n"
    "ownerLag: 5m\n"
    "longestUnlock: 1h\n"
    "excludeNamespaces: [kube-system]\n"
    "breakGlassGroups: ['holdfast:break-glass']\n"
    "automation: ['system:*', '!system:admin', '!system:anonymous', 'eks:*', aksService,"
    " 'olm:clusterextension:*']\n";

static const char *const kubernetes_controllers[] = {
    "system:apiserver",
    "system:kube-controller-manager",
    "system:serviceaccount:kube-system:generic-garbage-collector",
    "system:serviceaccount:kube-system:namespace-controller",
    "system:serviceaccount:kube-system:clusterrole-aggregation-controller",
    "system:serviceaccount:kube-system:daemon-set-controller",
    "system:serviceaccount:kube-system:deployment-controller",
};

static const struct {
    const char *file;
    const char *text;
} built_ins[] = {
#include "profiles.inc"
};

static const char *const api_versions[] = {"holdfast.dev/v1", NULL};
static const char *const file_kinds[] = {"Config", NULL};

static bool read_most_rollouts(const json_object *value, void *out, struct error *err)
{
    *(size_t *)out = (size_t)doc_int(value);
    return (doc_int(value) >= 1 && doc_int(value) <= HIGHEST_MOST_ROLLOUTS) ||
           error_set(err, "expected a number from 1 to %d, found %s", HIGHEST_MOST_ROLLOUTS,
                     doc_print(value));
}

#define AT(field) .offset = offsetof(struct config, field)

static const struct setting file_settings[] = {
    {"apiVersion", SETTING_CHOICE, AT(api_version), .choices = api_versions},
    {"kind", SETTING_CHOICE, AT(kind), .choices = file_kinds},
    {"rules", .type = SETTING_CALLER},
    {"rolloutTimeout", SETTING_DURATION, AT(rollout_timeout_ms)},
    {"ownerLag", SETTING_DURATION, AT(owner_lag_ms)},
    {"longestUnlock", SETTING_DURATION, AT(longest_unlock_ms)},
    {"mostRollouts", SETTING_CUSTOM, AT(most_rollouts), .read = read_most_rollouts},
    {"secretNamespaces", SETTING_NAMES, AT(secret_namespaces)},
    {"excludeNamespaces", SETTING_NAMES, AT(exclude_namespaces)},
    {"breakGlassGroups", SETTING_NAMES, AT(break_glass_groups)},
    {"automation", SETTING_NAMES, AT(automation)},
    {"operators", .type = SETTING_CALLER},
    {"overrides", .type = SETTING_CALLER},
    {0},
};

bool config_has_key(const char *key)
{
    const struct setting *setting = file_settings;

    while (setting->key != NULL && !text_equal(setting->key, key)) {
        setting++;
    }
    return setting->key != NULL;
}

bool config_may_run(const struct config *config, size_t rule)
{
    bool runs = config->settings.of[rule].mode != MODE_IGNORE;

    for (size_t i = 0; i < config->override_count; i++) {
        runs |= config->overrides[i].settings.of[rule].mode != MODE_IGNORE;
    }
    return runs && (config->left_out & RULE_BIT(rule)) == 0;
}

bool config_reads_namespace_labels(const struct config *config)
{
    bool reads = false;

    for (size_t i = 0; i < config->override_count; i++) {
        reads |= config->overrides[i].namespace_labels.keys.count > 0;
    }
    return reads;
}

size_t config_find_rule(const struct config *config, const char *name)
{
    size_t id = 0;

    while (id < config->rule_count && !text_equal(config->rules[id]->name, name)) {
        id++;
    }
    return id;
}

const struct profile *config_next_profile(const struct config *config, const json_object *typed,
                                          const struct profile *previous)
{
    const char *kind = doc_string_at(typed, "kind");

    for (size_t i = previous != NULL ? (size_t)(previous - config->profiles) + 1 : 0;
         i < config->profile_count; i++) {
        const struct profile *profile = &config->profiles[i];

        if (text_equal(profile->owner_kind, kind) &&
            profile_has_owner(profile, object_api(typed).group, kind)) {
            return profile;
        }
    }
    return NULL;
}

bool config_has_owner(const struct config *config, const char *group, const char *kind)
{
    for (size_t i = 0; i < config->profile_count; i++) {
        if (profile_has_owner(&config->profiles[i], group, kind)) {
            return true;
        }
    }
    return false;
}

bool config_bars_repair(const struct config *config, const char *namespace)
{
    return namespace != NULL && (names_match(&config->exclude_namespaces, namespace) ||
                                 names_match(&config->unrepaired_namespaces, namespace));
}

bool config_has_profile(const struct config *config, const char *name)
{
    for (size_t i = 0; i < config->profile_count; i++) {
        if (text_equal(config->profiles[i].name, name)) {
            return true;
        }
    }
    return false;
}

struct profile_reading {
    struct config *config;
    const json_object *bases; /* the built-in profiles, or NULL if these are they */
};

static bool add_profile(const json_object *doc, const char *pointer, void *target,
                        struct error *err)
{
    const struct profile_reading *reading = target;
    struct config *config = reading->config;
    AUTO(profile_done) struct profile profile = {.built_in = reading->bases == NULL};

    if (!profile_inherit(pointer_get(doc, pointer), reading->bases, &profile, err) ||
        !profile_read(doc, pointer, &profile, err)) {
        return false;
    }
    if (config_has_profile(config, profile.name)) {
        error_write(err, "an earlier profile is also named \"%s\"", profile.name);
        return profile.built_in || setting_blame(doc, pointer, err);
    }
    config->profiles = memory_grow(config->profiles, config->profile_count, sizeof profile);
    config->profiles[config->profile_count++] = profile;
    profile = (struct profile){0};
    return true;
}

static bool read_profiles(struct config *config, const json_object *doc, struct error *err)
{
    AUTO_JSON json_object *all = doc_object_new();
    json_object *list = doc_ensure_array(all, "operators");

    for (size_t i = 0; i < ARRAY_LEN(built_ins); i++) {
        AUTO_JSON json_object *file = NULL;

        if (!yaml_parse(built_ins[i].text, strlen(built_ins[i].text), &file, err)) {
            return error_wrap(err, "built-in profile %s", built_ins[i].file);
        }
        doc_append_all(list, doc_at(file, "operators"));
    }
    return setting_read_list(doc, "", "operators", "profiles", add_profile,
                             &(struct profile_reading){config, list}, err) &&
           (setting_read_list(all, "", "operators", "profiles", add_profile,
                              &(struct profile_reading){config, NULL}, err) ||
            error_wrap(err, "built-in profiles"));
}

static bool read_rules(struct config *config, const json_object *doc, struct error *err)
{
    config->settings.rules = config->rules;
    for (size_t id = 0; config->rules[id] != NULL; id++) {
        config->rule_count++;
        config->settings.of[id] =
            (struct rule_settings){config->rules[id]->default_mode, .grace_ms = DEFAULT_GRACE_MS};
    }
    return settings_by_rule_read(doc, "/rules", &config->settings, err);
}

static bool add_override(const json_object *doc, const char *pointer, void *target,
                         struct error *err)
{
    struct config *config = target;

    config->overrides =
        memory_grow(config->overrides, config->override_count, sizeof *config->overrides);
    struct override *override = &config->overrides[config->override_count++];
    *override = (struct override){.settings.rules = config->rules};
    return override_read(doc, pointer, config->profiles, config->profile_count, override, err);
}

bool config_parse(const json_object *doc, const struct rule *const *rules, struct config **out,
                  struct error *err)
{
    AUTO(config_cleanup) struct config *config = memory_new(sizeof *config);
    AUTO_JSON json_object *default_doc = NULL;

    config->rules = rules;
    for (size_t i = 0; i < ARRAY_LEN(kubernetes_controllers); i++) {
        names_add(&config->controllers, kubernetes_controllers[i]);
    }
    if (!yaml_parse(defaults, sizeof defaults - 1, &default_doc, err) ||
        !setting_read(default_doc, "", file_settings, config, err) ||
        !setting_read(doc, "", file_settings, config, err) || !read_rules(config, doc, err) ||
        !read_profiles(config, doc, err) ||
        !setting_read_list(doc, "", "overrides", "overrides", add_override, config, err)) {
        return false;
    }
    config->fields = fields_new(rules, config->override_count > 0);
    *out = STEAL(config);
    return true;
}

void config_free(struct config *config)
{
    if (config == NULL) {
        return;
    }
    for (size_t i = 0; i < config->profile_count; i++) {
        profile_done(&config->profiles[i]);
    }
    free(config->profiles);
    for (size_t i = 0; i < config->override_count; i++) {
        override_done(&config->overrides[i]);
    }
    free(config->overrides);
    settings_by_rule_done(&config->settings);
    fields_free(config->fields);
    names_done(&config->controllers);
    names_done(&config->unrepaired_namespaces);
    setting_done(file_settings, config);
    free(config);
}
