#include "policy/rules/toleration/options.h"

#include <regex.h>

/* A taint key, in which * may stand for any character, with or without a leading !. */
#define DNS_LABEL "[a-z0-9*]([-a-z0-9*]*[a-z0-9*])?"
#define KEY_NAME "[A-Za-z0-9*]([-_.A-Za-z0-9*]*[A-Za-z0-9*])?"
#define TAINT_PATTERN "^!?((" DNS_LABEL "\\.)*" DNS_LABEL "/)?" KEY_NAME "$"

enum {
    LONGEST_PREFIX = 253,
    LONGEST_NAME = 63,
};

/* One that is no taint key would exclude nothing, or become a toleration for which the API server
 * refuses the write. */
static bool check_taint(const char *pattern, struct error *err)
{
    const char *key = pattern + (pattern[0] == '!');
    const char *slash = strchr(key, '/');
    const char *name = slash != NULL ? slash + 1 : key;
    regex_t form;

    memory_check(regcomp(&form, TAINT_PATTERN, REG_EXTENDED | REG_NOSUB) == 0 ? &form : NULL);
    bool is_key = name - key <= LONGEST_PREFIX + 1 && strlen(name) <= LONGEST_NAME &&
                  regexec(&form, pattern, 0, NULL, 0) == 0;
    regfree(&form);
    return is_key ||
           error_set(err,
                     "\"%.100s\" is not a taint key such as pci or nvidia.com/gpu; give the key "
                     "alone, with no value or effect",
                     pattern);
}

static const char *const unfit_names[] = {"avoid", "ignore", NULL};

const struct setting options_keys[] = {
    {"taints", SETTING_NAMES, .offset = offsetof(struct toleration_options, taints),
     .check_name = check_taint},
    {"unfitNodes", SETTING_CHOICE, offsetof(struct toleration_options, unfit_nodes),
     .choices = unfit_names},
    {0},
};
_Static_assert(sizeof(struct toleration_options) <= sizeof((struct rule_settings){0}.options),
               "the options do not fit");

const struct toleration_options *options_of(const struct subject *subject)
{
    return (const struct toleration_options *)&subject->settings.options;
}

bool options_want_every_taint(const struct toleration_options *options)
{
    bool star = false;

    for (size_t i = 0; i < options->taints.count; i++) {
        if (options->taints.patterns[i][0] == '!') {
            return false;
        }
        star |= text_equal(options->taints.patterns[i], "*");
    }
    return star;
}

bool options_want_key(const struct toleration_options *options, const char *key)
{
    return text_is_empty(key) ? options_want_every_taint(options)
                              : names_match(&options->taints, key);
}

bool options_name_key(const struct toleration_options *options, const char *key)
{
    for (size_t i = 0; i < options->taints.count; i++) {
        const char *pattern = options->taints.patterns[i];

        if (!text_equal(pattern, "*") && text_matches(pattern, key)) {
            return true;
        }
    }
    return false;
}
