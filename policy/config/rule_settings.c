#include "policy/config/rule_settings.h"

#include <assert.h>

#include "base/json/pointer.h"

enum {
    MOST_KEYS = 16
};

static const char *const mode_names[] = {"ignore", "warn", "enforce", NULL};

/* The keys that every rule has, and then its own. */
struct rule_keys {
    struct setting table[MOST_KEYS + 1];
};

static struct rule_keys keys_of(const struct rule *rule)
{
    struct rule_keys keys = {{
        {"mode", SETTING_CHOICE, offsetof(struct rule_settings, mode), .choices = mode_names},
        {"repair", SETTING_BOOL, .offset = offsetof(struct rule_settings, repair)},
        {"gracePeriod", SETTING_DURATION, .offset = offsetof(struct rule_settings, grace_ms)},
    }};
    size_t count = 3;

    for (const struct setting *option = rule->options; option != NULL && option->key != NULL;
         option++) {
        assert(count < MOST_KEYS);
        keys.table[count] = *option;
        keys.table[count++].offset += offsetof(struct rule_settings, options);
    }
    return keys;
}

bool settings_by_rule_read(const json_object *root, const char *pointer,
                           struct settings_by_rule *out, struct error *err)
{
    const json_object *map = pointer_get(root, pointer);
    struct rule_keys keys[MOST_RULES];
    struct setting table[MOST_RULES + 1] = {{0}};

    for (size_t id = 0; out->rules[id] != NULL; id++) {
        keys[id] = keys_of(out->rules[id]);
        table[id] = (struct setting){out->rules[id]->name, SETTING_GROUP,
                                     id * sizeof(struct rule_settings), .members = keys[id].table};
        for (size_t i = 0; keys[id].table[i].key != NULL; i++) {
            out->given[id] |=
                doc_at(map, table[id].key, keys[id].table[i].key) != NULL ? 1U << i : 0;
        }
    }
    return setting_read(root, pointer, table, out->of, err);
}

void settings_by_rule_done(struct settings_by_rule *settings)
{
    for (size_t id = 0; settings->rules != NULL && settings->rules[id] != NULL; id++) {
        setting_done(keys_of(settings->rules[id]).table, &settings->of[id]);
    }
}

void settings_by_rule_overlay(const struct settings_by_rule *settings, size_t rule,
                              struct rule_settings *onto)
{
    if (settings->given[rule] == 0) {
        return;
    }
    struct rule_keys keys = keys_of(settings->rules[rule]);
    for (size_t i = 0; keys.table[i].key != NULL; i++) {
        if ((settings->given[rule] & 1U << i) != 0) {
            setting_lend(&keys.table[i], &settings->of[rule], onto);
        }
    }
}
