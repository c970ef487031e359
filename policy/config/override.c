#include "policy/config/override.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json/pointer.h"
#include "base/yaml/lines.h"

#define AT(field) .offset = offsetof(struct override, field)

static const struct setting match_settings[] = {
    {"namespaces", SETTING_NAMES, AT(namespaces)},
    {"namespaceLabels", SETTING_LABELS, AT(namespace_labels)},
    {"kinds", SETTING_NAMES, AT(kinds)},
    {"names", SETTING_NAMES, AT(names)},
    {"labels", SETTING_LABELS, AT(labels)},
    {"operators", SETTING_NAMES, AT(operators)},
    {0},
};

static const struct setting override_settings[] = {
    {"match", SETTING_GROUP, .members = match_settings},
    {"rules", .type = SETTING_CALLER},
    {"reason", SETTING_STRING, AT(reason)},
    {"until", SETTING_STRING, AT(until)},
    {0},
};

static bool blame(const json_object *root, const char *parent, const char *child, struct error *err)
{
    AUTO_FREE char *pointer = text_format("%s/%s", parent, child);

    return setting_blame(root, pointer, err);
}

/* A key with nothing in it would either match everything or nothing, and neither is meant. */
static bool check_match(const json_object *root, const char *pointer, struct error *err)
{
    const json_object *match = doc_at(pointer_get(root, pointer), "match");

    if (doc_is_empty(match)) {
        error_write(err,
                    "it is empty; to change a rule everywhere, use `rules` at the top of the file");
        return blame(root, pointer, "match", err);
    }
    DOC_EACH_MEMBER (member, match) {
        if (doc_is_empty(member.value)) {
            AUTO_FREE char *child = pointer_join("match", member.key);

            error_write(err, "it is empty; give a value, or leave the key out");
            return blame(root, pointer, child, err);
        }
    }
    return true;
}

static bool check_names(const json_object *root, const char *pointer,
                        const struct profile *profiles, size_t profile_count,
                        const struct override *override, struct error *err)
{
    AUTO_FREE const char **profile_names = memory_new((profile_count + 1) * sizeof(char *));
    AUTO_FREE const char **kind_names = memory_new((profile_count + MOST_KINDS) * sizeof(char *));
    size_t kind_count = 0;

    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        kind_names[kind_count++] = kind->name;
    }
    for (size_t i = 0; i < profile_count; i++) {
        profile_names[i] = profiles[i].name;
        kind_names[kind_count] = profiles[i].owner_kind;
        kind_count += profiles[i].owner_kind != NULL;
    }
    return (names_check_spelling(&override->kinds, kind_names, "kind that Holdfast judges", err) ||
            blame(root, pointer, "match/kinds", err)) &&
           (names_check_spelling(&override->operators, profile_names, "profile", err) ||
            blame(root, pointer, "match/operators", err));
}

static bool read_until(const char *until, time_t *out, struct error *err)
{
    AUTO_FREE char *time =
        text_format("%s%s", until, strpbrk(until, "Tt") == NULL ? "T00:00:00Z" : "");
    AUTO_FREE char *midnight = text_format("%.10sT00:00:00Z", until);
    time_t day = 0;

    /* RFC 3339 allows t and z. */
    for (char *at = time; *at != '\0'; at++) {
        *at = (char)toupper((unsigned char)*at);
    }
    /* Printed again, since the parser turns February 30 into a day of March. */
    if (!clock_parse(time, out) || !clock_parse(midnight, &day) ||
        !text_equal(clock_format(day).text, midnight) || *out <= 0) {
        return error_set(
            err, "\"%s\" is not a date such as 2027-03-01, or a time such as 2027-03-01T12:00:00Z",
            until);
    }
    return true;
}

static bool check_changes(const struct override *override, struct error *err)
{
    for (size_t id = 0; id < MOST_RULES; id++) {
        if (override->settings.given[id] != 0) {
            return true;
        }
    }
    return error_set(
        err, "it changes nothing; give a rule and a key, such as {toleration: {mode: warn}}");
}

bool override_read(const json_object *root, const char *pointer, const struct profile *profiles,
                   size_t profile_count, struct override *out, struct error *err)
{
    AUTO_FREE char *rules = pointer_join(pointer, "rules");

    out->line = yaml_line_at(root, pointer);
    out->changes = text_copy(doc_print(pointer_get(root, rules)));
    return setting_read(root, pointer, override_settings, out, err) &&
           check_match(root, pointer, err) &&
           check_names(root, pointer, profiles, profile_count, out, err) &&
           settings_by_rule_read(root, rules, &out->settings, err) &&
           (check_changes(out, err) || setting_blame(root, rules, err)) &&
           (out->until == NULL || read_until(out->until, &out->ends_at, err) ||
            blame(root, pointer, "until", err));
}

void override_done(struct override *override)
{
    setting_done(override_settings, override);
    settings_by_rule_done(&override->settings);
    free(override->changes);
}

bool override_has_ended(const struct override *override, time_t now)
{
    return override->ends_at != 0 && now >= override->ends_at;
}
