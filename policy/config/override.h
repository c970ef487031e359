/* One entry of the config file's `overrides`: other settings for some objects, perhaps for a time.
 */
#pragma once

#include "policy/config/profile.h"
#include "policy/config/rule_settings.h"

struct override {
    /* What it matches. Those that are empty were not given. */
    struct names namespaces;
    struct labels namespace_labels;
    struct names kinds;
    struct names names;
    struct labels labels;
    struct names operators;

    struct settings_by_rule settings;
    char *changes; /* its `rules`, as JSON */
    char *reason;
    char *until;
    time_t ends_at; /* or 0 */
    size_t line;
};

/* Reads the one at `pointer`, once out->settings.rules is set. It may name only these profiles, and
 * their owners' kinds. Call override_done whatever this returns. */
bool override_read(const json_object *root, const char *pointer, const struct profile *profiles,
                   size_t profile_count, struct override *out, struct error *err);
void override_done(struct override *override);

bool override_has_ended(const struct override *override, time_t now);
