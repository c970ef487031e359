#include "controller/sources.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "kube/live_lookup.h"
#include "policy/fields.h"
#include "state/links.h"

enum {
    SCHEMA_RETRY_MS = 30000,
};

/* A ConfigMap, Secret or large owner as it was read. It is dropped when its watch reports a change.
 */
struct copy {
    int64_t read_us;
    struct abridged *text; /* "null" for one that does not exist */
};

void sources_done(struct sources *sources)
{
    readers_done(&sources->readers);
    table_done(&sources->copies);
    phrasebook_done(&sources->copy_phrases);
    lookup_memo_done(&sources->schemas);
    table_done(&sources->operated);
    json_object_put(sources->operators);
    json_object_put(sources->operator_list);
}

static void forget_schemas(struct sources *sources)
{
    lookup_memo_done(&sources->schemas);
    sources->schemas = (struct lookup_memo){0};
    sources->schemas_expire_ms = 0;
}

bool sources_watch_owners_of(const char *group)
{
    /* These are asked for seldom, and are many or large. */
    return !text_is_empty(group) && !text_equal(group, OLM_GROUP);
}

void reading_done(struct reading *reading)
{
    free(reading->forbidden_kind);
    table_done(&reading->keys);
}

static void note(struct reading *reading, const struct lookup_key *key, const char *namespace,
                 const char *name)
{
    AUTO_FREE char *text = lookup_key_print(&(struct lookup_key){
        .group = key->group, .kind = key->kind, .namespace = namespace, .name = name});

    table_put(&reading->keys, text, NULL);
}

static enum lookup_status get_live(void *context, const struct lookup_key *key, json_object **out,
                                   struct error *why)
{
    struct reading *reading = context;
    struct live_lookup live = {reading->sources->client, fields_for_lookup,
                               clock_now_ms() + REQUEST_TIMEOUT_MS, false};
    enum lookup_status status = live_lookup_get(&live, key, out, why);

    reading->failed |= status == LOOKUP_UNKNOWN;
    return status;
}

/* The right to watch Secrets is granted namespace by namespace. */
static bool is_watched_by_namespace(const struct lookup_key *key)
{
    return text_equal(key->kind, "Secret");
}

static void drop_copy(struct sources *sources, const char *name)
{
    const struct copy *copy = table_get(&sources->copies, name);

    sources->copied_bytes -= copy != NULL ? abridged_size(copy->text) : 0;
    table_remove(&sources->copies, name);
}

static void copy_free(void *copy)
{
    free(((struct copy *)copy)->text);
    free(copy);
}

static void keep_copy(struct sources *sources, const struct lookup_key *key,
                      const json_object *object, int64_t read_us)
{
    AUTO_FREE char *name = lookup_key_print(key);
    struct copy *copy = memory_new(sizeof *copy);
    const char *text = doc_print(object);

    copy->read_us = read_us;
    /* The book would hold on to parts of a Secret that has long been replaced. */
    copy->text =
        phrasebook_abridge(text_equal(key->kind, "Secret") ? NULL : &sources->copy_phrases, text);
    sources->copies.free_value = copy_free;
    table_put(&sources->copies, name, copy);
    sources->copied_bytes += abridged_size(copy->text);
    TABLE_EACH (oldest, &sources->copies) {
        if (sources->copied_bytes <= SOURCES_COPY_LIMIT) {
            break;
        }
        drop_copy(sources, oldest.key);
    }
}

static enum lookup_status get_config(struct reading *reading, const struct lookup_key *key,
                                     json_object **out, struct error *why)
{
    struct sources *sources = reading->sources;
    AUTO_FREE char *name = lookup_key_print(key);
    /* Before the read, so that no change can fall between the two. */
    bool watched = cache_expect(sources->cache, key, is_watched_by_namespace(key));
    const struct copy *copy = table_get(&sources->copies, name);
    int64_t now_us = clock_now_us();

    table_put(&reading->keys, name, NULL);
    if (watched && copy != NULL &&
        (!key->after_subject || copy->read_us > reading->subject_changed_us)) {
        AUTO_FREE char *text = abridged_text_new(copy->text);

        *out = doc_parse_printed(text);
        return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
    }
    drop_copy(sources, name);
    enum lookup_status status = get_live(reading, key, out, why);
    if (watched && status != LOOKUP_UNKNOWN) {
        keep_copy(sources, key, status == LOOKUP_FOUND ? *out : NULL, now_us);
    }
    return status;
}

/* Every owned workload asks for this list, so it is kept up to date instead of being searched for.
 */
static enum lookup_status get_operators(struct reading *reading, const struct lookup_key *key,
                                        json_object **out, struct error *why)
{
    struct sources *sources = reading->sources;

    note(reading, key, NULL, NULL);
    if (sources->operators == NULL) {
        AUTO_JSON json_object *found = NULL;

        if (cache_get(sources->cache, key, &found, why) != LOOKUP_FOUND) {
            return LOOKUP_UNKNOWN;
        }
        sources->operators_key = *key;
        sources->operators = doc_object_new();
        DOC_EACH_ITEM (item, found) {
            struct api_version api = api_version_split(doc_string_at(item.value, "apiVersion"));
            struct lookup_key own = lookup_key_of(item.value, &api);
            AUTO_FREE char *name = lookup_key_print(&own);

            doc_set(sources->operators, name, doc_share(item.value));
        }
    }
    if (sources->operator_list == NULL) {
        sources->operator_list = doc_array_new();
        DOC_EACH_MEMBER (member, sources->operators) {
            doc_append(sources->operator_list, doc_share(member.value));
        }
    }
    *out = doc_share(sources->operator_list);
    return LOOKUP_FOUND;
}

/* Each of an operator's workloads asks. OLM makes a new one for each version, and then changes the
 * operator's Deployment, so what was found is kept until that happens. */
static enum lookup_status get_operated(struct reading *reading, const struct lookup_key *key,
                                       json_object **out, struct error *why)
{
    struct table *operated = &reading->sources->operated;
    AUTO_FREE char *name = lookup_key_print(key);

    *out = doc_parse_printed(table_get(operated, name));
    enum lookup_status status = *out != NULL ? LOOKUP_FOUND : get_live(reading, key, out, why);
    if (status == LOOKUP_FOUND && !table_has(operated, name)) {
        operated->free_value = free;
        table_put(operated, name, text_copy(doc_print(*out)));
    }
    return status;
}

/* Of most kinds of owner, the controller may only list and watch. */
static enum lookup_status get_large_owner(struct reading *reading, const struct lookup_key *key,
                                          json_object **out, struct error *why)
{
    struct sources *sources = reading->sources;
    struct lookup_key own = {.group = key->group, .kind = key->kind, .name = key->name};
    AUTO_FREE char *namespaced = lookup_key_print(key);
    AUTO_FREE char *cluster_scoped = lookup_key_print(&own);
    const struct copy *copy = table_get(
        &sources->copies, table_has(&sources->copies, namespaced) ? namespaced : cluster_scoped);

    if (copy != NULL) {
        AUTO_FREE char *text = abridged_text_new(copy->text);

        *out = doc_parse_printed(text);
        return LOOKUP_FOUND;
    }
    struct live_lookup live = {.client = sources->client,
                               .shape = fields_for_audited_owner,
                               .deadline_ms = clock_now_ms() + REQUEST_TIMEOUT_MS};
    enum lookup_status status = live_lookup_get_by_list(&live, key, out, why);

    reading->failed |= status == LOOKUP_UNKNOWN;
    if (status == LOOKUP_FOUND) {
        own.namespace = object_namespace(*out);
        keep_copy(sources, &own, *out, clock_now_us());
    }
    return status;
}

static enum lookup_status get_owner(struct reading *reading, const struct lookup_key *key,
                                    json_object **out, struct error *why)
{
    cache_follow(reading->sources->cache, key, fields_for_audited_owner);
    enum lookup_status status = cache_get(reading->sources->cache, key, out, why);

    if (status == LOOKUP_FOUND && *out == NULL && kind_find(key->group, key->kind) == NULL) {
        status = get_large_owner(reading, key, out, why);
    }
    bool found = status == LOOKUP_FOUND;
    if (status == LOOKUP_UNKNOWN && reading->forbidden_kind == NULL &&
        cache_is_forbidden(reading->sources->cache, key)) {
        reading->forbidden_kind =
            lookup_key_print(&(struct lookup_key){.group = key->group, .kind = key->kind});
    }
    /* Of a role that was released, only that it exists is known. */
    if (found && *out == NULL) {
        *out = doc_object_new();
        found = false;
    }
    note(reading, key, NULL, NULL);
    if (key->name != NULL) {
        note(reading, key, found ? object_namespace(*out) : key->namespace, key->name);
    }
    /* Its kind may turn out to be cluster-scoped. */
    if (key->name != NULL && !found) {
        note(reading, key, NULL, key->name);
    }
    return status;
}

static enum lookup_status get_namespace(struct reading *reading, const struct lookup_key *key,
                                        json_object **out, struct error *why)
{
    struct watched_lookup watched = {reading->sources->watch, {get_live, reading}};

    note(reading, key, NULL, NULL);
    note(reading, key, NULL, key->name);
    return watched_lookup_get(&watched, key, out, why);
}

static enum lookup_status get_indexed(struct reading *reading, const struct lookup_key *key,
                                      json_object **out, struct error *why)
{
    note(reading, key, NULL, key->name);
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        struct lookup_key all = {.group = kind->group, .kind = kind->name};

        if ((kind->traits & key->kinds) != 0 && !cache_has_settled(reading->sources->cache, &all)) {
            note(reading, &all, NULL, NULL);
            reading->is_early = true;
            error_write(why, "%ss have not been listed yet", kind->name);
            return LOOKUP_UNKNOWN;
        }
    }
    *out = cache_indexed_new(reading->sources->cache, key);
    return LOOKUP_FOUND;
}

/* What was found is kept until a CRD changes, and what was not for a while. */
static enum lookup_status get_schema(struct reading *reading, const struct lookup_key *key,
                                     json_object **out, struct error *why)
{
    struct sources *sources = reading->sources;
    struct live_lookup live = {sources->client, .deadline_ms = clock_now_ms() + REQUEST_TIMEOUT_MS};

    if (sources->schemas_expire_ms != 0 && clock_now_ms() > sources->schemas_expire_ms) {
        forget_schemas(sources);
    }
    sources->schemas.source = (struct lookup){live_lookup_get, &live};
    enum lookup_status status = lookup_memo_get(&sources->schemas, key, out, why);
    sources->schemas.source = (struct lookup){0};
    if (status == LOOKUP_FOUND) {
        AUTO_FREE char *name = text_format(
            "%s.%s", text_or(doc_string_at(*out, "spec", "names", "plural"), ""), key->namespace);
        struct lookup_key crd = {CRD_GROUP, "v1", CRD_KIND, .name = name};

        cache_expect(sources->cache, &crd, false);
        note(reading, &crd, NULL, name);
    } else if (sources->schemas_expire_ms == 0) {
        sources->schemas_expire_ms = clock_now_ms() + SCHEMA_RETRY_MS;
    }
    return status;
}

struct nodes *reading_nodes(void *context)
{
    struct reading *reading = context;

    table_put(&reading->keys, CLUSTER_WATCH_NODES_KEY, NULL);
    return cluster_watch_nodes(reading->sources->watch);
}

struct node_selection reading_select_nodes(void *context, const json_object *pod_spec)
{
    struct reading *reading = context;
    struct node_selection selection =
        nodes_select(cluster_watch_nodes(reading->sources->watch), pod_spec);
    AUTO_FREE char *key = node_readers_key_new(pod_spec, &selection);

    table_put(&reading->keys, key, NULL);
    reading->has_selected_nodes = true;
    return selection;
}

void reading_note_findings(struct reading *reading)
{
    if (reading->has_selected_nodes) {
        table_put(&reading->keys, CLUSTER_WATCH_NODES_KEY, NULL);
    }
}

enum lookup_status reading_get(void *context, const struct lookup_key *key, json_object **out,
                               struct error *why)
{
    if (key->topic == LOOKUP_OPERATORS) {
        return get_operators(context, key, out, why);
    }
    if (key->topic == LOOKUP_OPERATED) {
        return get_operated(context, key, out, why);
    }
    if (key->topic == LOOKUP_INDEX) {
        return get_indexed(context, key, out, why);
    }
    if (key->topic == LOOKUP_SCHEMA) {
        return get_schema(context, key, out, why);
    }
    if (key->topic == LOOKUP_LINKS) {
        note(context, key, key->namespace, key->name);
        return stored_links_get(
            &(struct stored_links){.state = ((struct reading *)context)->sources->state}, key, out,
            why);
    }
    if (key->topic == LOOKUP_CONFIG) {
        return get_config(context, key, out, why);
    }
    if (key->topic == LOOKUP_NAMESPACE) {
        return get_namespace(context, key, out, why);
    }
    return sources_watch_owners_of(key->group) ? get_owner(context, key, out, why)
                                               : get_live(context, key, out, why);
}

void sources_subscribe(struct sources *sources, const char *reader, const struct table *keys)
{
    AUTO(table_done) struct table unread = {0};

    readers_set(&sources->readers, reader, keys, &unread);
    TABLE_EACH (row, &unread) {
        AUTO_FREE char *text = text_copy(row.key);
        struct lookup_key key = lookup_key_split(text);

        /* Of the core group, only ConfigMaps and Secrets are read by namespace. */
        if (text_is_empty(key.group) && !text_is_empty(key.namespace)) {
            drop_copy(sources, row.key);
            cache_stop_expecting(sources->cache, &key, is_watched_by_namespace(&key));
        }
    }
}

/* Whether the changed Deployment is, or was, an operator's. */
static bool update_operators(struct sources *sources, const char *name)
{
    const struct lookup_key *all = &sources->operators_key;
    AUTO_FREE char *text = text_copy(name);
    struct lookup_key key = lookup_key_split(text);
    AUTO_JSON json_object *deployment = NULL;
    struct error ignored;

    if (!text_equal(key.group, all->group) || !text_equal(key.kind, all->kind)) {
        return false;
    }
    if (text_is_empty(key.name)) {
        json_object_put(STEAL(sources->operators));
        return true;
    }
    if (cache_get(sources->cache, &key, &deployment, &ignored) == LOOKUP_FOUND &&
        all->accepts(all->filter, deployment)) {
        doc_set(sources->operators, name, STEAL(deployment));
        return true;
    }
    bool was_one = doc_at(sources->operators, name) != NULL;
    json_object_object_del(sources->operators, name);
    return was_one;
}

void sources_note_change(struct sources *sources, const char *key, struct queue *queue,
                         int64_t now_ms)
{
    drop_copy(sources, key);
    if (text_starts_with(key, CRD_GROUP "/")) {
        forget_schemas(sources);
    }
    if (text_equal(key, CLUSTER_WATCH_NODES_KEY)) {
        node_readers_note_change(&sources->node_readers, now_ms);
    } else {
        readers_wake(&sources->readers, key, queue, now_ms);
    }
    if (sources->operators != NULL && update_operators(sources, key)) {
        AUTO_FREE char *all = lookup_key_print(&sources->operators_key);

        json_object_put(STEAL(sources->operator_list));
        table_done(&sources->operated);
        readers_wake(&sources->readers, all, queue, now_ms);
    }
}
