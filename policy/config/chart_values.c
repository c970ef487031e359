#include "policy/config/chart_values.h"

#include "base/json/pointer.h"
#include "base/json/skim.h"
#include "policy/config/config.h"

static const struct {
    const char *file;
    const char *text;
} chart_schema[] = {
#include "chart_schema.inc"
};

/* No key of a config is among the chart's. */
static bool is_chart_key(const json_object *chart_keys, const struct doc_member *member)
{
    /* `repair: true` is a slip in a config, since the chart wants a map there. */
    bool is_slip = text_equal(member->key, "repair") && doc_object(member->value) == NULL;

    return doc_at(chart_keys, member->key) != NULL && !is_slip;
}

static const char *nearest_key(const json_object *map, const char *key)
{
    AUTO_FREE const char **keys = memory_new((doc_count(map) + 1) * sizeof *keys);
    size_t count = 0;

    DOC_EACH_MEMBER (member, map) {
        keys[count++] = member.key;
    }
    return text_nearest(key, keys);
}

bool chart_values_unwrap(const json_object *doc, const json_object **config, struct error *err)
{
    AUTO_JSON json_object *schema = skim_tree_new(chart_schema[0].text);
    const json_object *chart_keys = doc_at(schema, "properties");
    bool has_config = doc_object(doc) != NULL && json_object_object_get_ex(doc, "config", NULL);
    bool has_chart_key = false;
    const char *own_key = NULL;
    const char *unknown_key = NULL;

    DOC_EACH_MEMBER (member, doc) {
        has_chart_key |= is_chart_key(chart_keys, &member);
        own_key = config_has_key(member.key) ? member.key : own_key;
        unknown_key = is_chart_key(chart_keys, &member) ? unknown_key : member.key;
    }
    if (!has_config && (!has_chart_key || own_key != NULL)) {
        *config = doc;
        return true;
    }
    /* Beside `config` it may be a newer chart's key. Without, it may be `config` misspelt. */
    const char *fault = has_config ? own_key : unknown_key;
    if (fault == NULL) {
        *config = doc_at(doc, "config");
        return true;
    }
    AUTO_FREE char *pointer = pointer_join("", fault);
    if (has_config) {
        error_write(err, "in the chart's values, this key belongs under config");
    } else {
        error_write(err, "unknown key; the nearest in the chart's values is \"%s\"",
                    nearest_key(chart_keys, fault));
    }
    return setting_blame(doc, pointer, err);
}
