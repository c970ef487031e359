#include "policy/config/rule_choice.h"

#include <string.h>

static bool choose(const struct config *config, const char *name, rule_set *chosen,
                   struct error *err)
{
    size_t id = config_find_rule(config, name);

    if (id == config->rule_count) {
        AUTO_TEXT struct text known = {0};

        for (size_t i = 0; i < config->rule_count; i++) {
            text_printf(&known, "%s%s", i > 0 ? ", " : "", config->rules[i]->name);
        }
        return error_set(err, "\"%s\" is not one of %s", name, known.data);
    }
    /* It would find nothing, and that would read as clean. */
    if (!config_may_run(config, id)) {
        return error_set(err, "the config sets the mode of %s to ignore", name);
    }
    *chosen |= RULE_BIT(id);
    return true;
}

bool rule_choice_apply(const json_object *names, struct config *config, struct error *err)
{
    rule_set chosen = names != NULL ? 0 : ALL_RULES;

    DOC_EACH_ITEM (item, names) {
        AUTO_FREE char *words = text_copy(doc_string(item.value));

        for (char *rest = words; rest != NULL;) {
            if (!choose(config, strsep(&rest, ","), &chosen, err)) {
                return false;
            }
        }
    }
    config->left_out = ~chosen;
    return true;
}
