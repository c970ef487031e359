#include "policy/overrides.h"

#include "policy/owner.h"

static bool allows(const struct names *names, const char *name)
{
    return names->count == 0 || (name != NULL && names_match(names, name));
}

/* The profile of the operator that the subject belongs to, or NULL. */
static const struct profile *profile_of(const struct subject *subject)
{
    const struct config *config = subject->config;
    const json_object *object = subject_latest(subject);

    ARRAY_EACH (profile, config->profiles, config->profile_count) {
        if (kind_is(subject->kind, KIND_RBAC) &&
            profile_selects_rbac(profile, subject->old != NULL ? subject->old : object)) {
            return profile;
        }
    }
    const struct profile *own =
        kind_is(subject->kind, KIND_OWNER) ? config_next_profile(config, object, NULL) : NULL;
    AUTO_OWNER struct owner owner = owner_identify(subject);
    return own != NULL ? own : owner.profile;
}

enum override_match override_match(const struct override *override, const struct subject *subject)
{
    const json_object *object = subject_latest(subject);

    if (!allows(&override->namespaces, subject->namespace) ||
        !allows(&override->kinds, text_or(subject->kind->name, doc_string_at(object, "kind"))) ||
        !allows(&override->names, object_name(object)) ||
        !labels_select(&override->labels, object)) {
        return OVERRIDE_MISSES;
    }
    const struct profile *profile = override->operators.count > 0 ? profile_of(subject) : NULL;
    if (!allows(&override->operators, profile != NULL ? profile->name : NULL)) {
        return OVERRIDE_MISSES;
    }
    AUTO_JSON json_object *namespace = NULL;
    if (override->namespace_labels.keys.count > 0 &&
        lookup_namespace(subject->lookup, subject->namespace, AGE_RECENT, &namespace) ==
            LOOKUP_UNKNOWN) {
        return OVERRIDE_UNKNOWN;
    }
    return labels_select(&override->namespace_labels, namespace) ? OVERRIDE_MATCHES
                                                                 : OVERRIDE_MISSES;
}

static void apply(const struct override *override, const struct subject *subject, size_t rule,
                  bool surely, struct overridden *out)
{
    struct rule_settings settings = subject_settings(subject, rule);

    if (surely) {
        settings_by_rule_overlay(&override->settings, rule, &settings);
    } else {
        settings.mode = settings.mode == MODE_IGNORE ? MODE_IGNORE : MODE_WARN;
        settings.repair = false;
    }
    out->settings[rule] = settings;
    out->rules |= RULE_BIT(rule);
    out->by_name |= surely && override->names.count > 0 ? RULE_BIT(rule) : 0;
}

void overrides_resolve(struct subject *subject, struct overridden *out)
{
    const struct config *config = subject->config;

    out->rules = 0;
    out->by_name = 0;
    out->changes_at = 0;
    subject->overridden = out;
    for (size_t i = 0; i < config->override_count; i++) {
        const struct override *override = &config->overrides[i];
        enum override_match match = override_has_ended(override, subject->now)
                                        ? OVERRIDE_MISSES
                                        : override_match(override, subject);

        if (match == OVERRIDE_MISSES) {
            continue;
        }
        if (override->ends_at != 0 &&
            (out->changes_at == 0 || override->ends_at < out->changes_at)) {
            out->changes_at = override->ends_at;
        }
        for (size_t rule = 0; rule < config->rule_count; rule++) {
            if (override->settings.given[rule] != 0) {
                apply(override, subject, rule, match == OVERRIDE_MATCHES, out);
            }
        }
    }
}
