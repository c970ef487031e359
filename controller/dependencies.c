#include "controller/dependencies.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "kube/live_lookup.h"
#include "policy/fields.h"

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
    return text_is_empty(key->group) || text_equal(key->group, "operators.coreos.com");
}

enum lookup_status dependencies_get(void *context, const struct lookup_key *key, json_object **out,
                                    struct error *why)
{
    struct dependencies *dependencies = context;
    struct cache *cache = dependencies->context->cache;

    if (is_read_live(key)) {
        struct live_lookup live = {dependencies->context->client, fields_for_lookup,
                                   clock_now_ms() + REQUEST_TIMEOUT_MS, false};
        enum lookup_status status = live_lookup_get(&live, key, out, why);

        dependencies->retry |= status == LOOKUP_UNKNOWN;
        return status;
    }
    cache_follow(cache, key, fields_for_lookup);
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
