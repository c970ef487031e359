/* A map of `rules` in the config file: at the top, or in an override. */
#pragma once

#include "policy/rule.h"

/* Start from {0}, with `rules` set. */
struct settings_by_rule {
    const struct rule *const *rules;
    struct rule_settings of[MOST_RULES];
    uint32_t given[MOST_RULES]; /* the keys that the file gave, a bit each */
};

bool settings_by_rule_read(const json_object *root, const char *pointer,
                           struct settings_by_rule *out, struct error *err);
void settings_by_rule_done(struct settings_by_rule *settings);

/* Copies the keys that were given for a rule, and no others. `onto` borrows what they point to. */
void settings_by_rule_overlay(const struct settings_by_rule *settings, size_t rule,
                              struct rule_settings *onto);
