#include "controller/dependencies.h"

#include <string.h>

#include "base/clock.h"
#include "kube/live_lookup.h"
#include "policy/fields.h"
#include "policy/operator.h"
#include "policy/rules/rbac/managed.h"

static void note(struct dependencies *dependencies, const struct lookup_key *key,
                 const char *namespace, const char *name)
{
    AUTO_FREE char *text = inventory_key(&(struct lookup_key){
        .group = key->group, .kind = key->kind, .namespace = namespace, .name = name});
    AUTO_FREE char *line = text_format("\n%s\n", text);

    if (strstr(text_string(&dependencies->keys), line) == NULL) {
        text_append(&dependencies->keys, line + (dependencies->keys.size > 0));
    }
}

/* These are asked for seldom, and are many or large. */
static bool is_read_live(const struct lookup_key *key)
{
    return text_is_empty(key->group) || text_equal(key->group, OLM_GROUP);
}

static enum lookup_status get_operators(struct dependencies *dependencies,
                                        const struct lookup_key *key, json_object **out,
                                        struct error *why)
{
    struct auditor_context *context = dependencies->context;

    note(dependencies, key, NULL, NULL);
    if (context->operators == NULL) {
        cache_get(context->cache, key, &context->operators, why);
    }
    *out = doc_share(context->operators);
    return *out != NULL ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
}

static bool concerns_operator(const struct auditor_context *context, const struct lookup_key *key)
{
    AUTO_JSON json_object *deployment = NULL;
    struct error ignored;

    DOC_EACH_ITEM (known, context->operators) {
        if (text_equal(object_name(known.value), key->name) &&
            text_equal(object_namespace(known.value), key->namespace)) {
            return true;
        }
    }
    return text_is_empty(key->name) ||
           (cache_get(context->cache, key, &deployment, &ignored) == LOOKUP_FOUND &&
            operator_is(context->config, deployment));
}

void dependencies_note_operators(struct auditor_context *context, struct table *changed)
{
    struct lookup_key all = operator_list_key(context->config);
    AUTO_FREE char *collection = inventory_key(&all);

    TABLE_EACH (row, changed) {
        AUTO_FREE char *text = context->operators != NULL ? text_copy(row.key) : NULL;
        struct lookup_key key = inventory_key_split(text);

        if (text_equal(key.group, all.group) && text_equal(key.kind, all.kind) &&
            concerns_operator(context, &key)) {
            json_object_put(STEAL(context->operators));
            table_put(changed, collection, NULL);
            return;
        }
    }
}

enum lookup_status dependencies_get(void *context, const struct lookup_key *key, json_object **out,
                                    struct error *why)
{
    struct dependencies *dependencies = context;
    struct cache *cache = dependencies->context->cache;

    if (key->topic == LOOKUP_OPERATORS) {
        return get_operators(dependencies, key, out, why);
    }
    /* Before the read, so that no change can fall between the two. */
    if (key->topic == LOOKUP_INPUT) {
        cache_expect(cache, key, text_equal(key->kind, "Secret"));
        note(dependencies, key, key->namespace, key->name);
    }
    if (is_read_live(key)) {
        struct live_lookup live = {dependencies->context->client, fields_for_lookup,
                                   clock_now_ms() + REQUEST_TIMEOUT_MS, false};
        enum lookup_status status = live_lookup_get(&live, key, out, why);

        dependencies->retry |= status == LOOKUP_UNKNOWN;
        return status;
    }
    cache_follow(cache, key, fields_for_audited_owner);
    enum lookup_status status = cache_get(cache, key, out, why);
    bool found = status == LOOKUP_FOUND && key->name != NULL;
    note(dependencies, key, NULL, NULL);
    if (key->name != NULL) {
        note(dependencies, key, found ? object_namespace(*out) : key->namespace, key->name);
    }
    if (key->name != NULL && !found) {
        note(dependencies, key, NULL, key->name);
    }
    return status;
}

bool dependencies_changed(const char *keys, const struct table *changed)
{
    AUTO_FREE char *lines = text_copy(keys);

    for (char *rest = lines; rest != NULL;) {
        if (table_has(changed, strsep(&rest, "\n"))) {
            return true;
        }
    }
    return false;
}
