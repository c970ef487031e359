#include "server/reads.h"

#include "base/metrics.h"
#include "kube/cluster_watch.h"
#include "policy/fields.h"

#define OWNER_COPIES_LIMIT (4 * MIB)
#define OWNER_COPY_LIMIT (128 * KIB) /* a copy is parsed on the listener's thread */

enum {
    COPIES_WATCH_S = 10,    /* bounds how long a dead connection is believed */
    COPIES_PAGE_ITEMS = 20, /* owners can be large, and several kinds may be listed at once */
};

struct cache *reads_cache_new(struct kube_client *client, const struct config *config)
{
    struct cache *cache =
        cache_new(client, (struct store_options){.room_bytes = OWNER_COPIES_LIMIT,
                                                 .longest_text = OWNER_COPY_LIMIT});

    cluster_watch_start(cache, config_reads_namespace_labels(config));
    return cache;
}

void reads_write_metrics(struct cache *cache, struct text *out)
{
    struct cache_health health = cache_health(cache);
    struct metric watches =
        metrics_describe(out, "holdfast_owner_watches", "gauge",
                         "Watched kinds of owners, by whether copies are used.");
    metrics_sample(watches, LABELS("state", "current"), (double)health.current);
    metrics_sample(watches, LABELS("state", "behind"), (double)(health.copied - health.current));
    metrics_single(out, "holdfast_owner_copies_bytes", "gauge", "Memory that the copies hold.",
                   (double)store_used_room(cache->store));
}

static enum lookup_status refuse(struct reads *reads, struct error *why)
{
    reads->was_refused = true;
    error_write(why, "%s", reads->refusal);
    return LOOKUP_UNKNOWN;
}

static enum lookup_status get_live(struct reads *reads, const struct object_query *query,
                                   json_object **out, struct error *why)
{
    return reads->live != NULL ? live_get(reads->live, query, out, why) : refuse(reads, why);
}

static enum lookup_status get_watched(struct reads *reads, const struct object_query *query,
                                      json_object **out, struct error *why)
{
    if (!cache_state(reads->cache, &query->key, why).is_readable) {
        return query->age == AGE_AT_HAND ? LOOKUP_UNKNOWN : get_live(reads, query, out, why);
    }
    *out = store_get(reads->cache->store, &query->key).object;
    /* One that is not here may have been made a moment ago. */
    return *out != NULL ? LOOKUP_FOUND : get_live(reads, query, out, why);
}

/* A copy with another UID may be of the owner's predecessor. */
static enum lookup_status get_owner_copy(struct reads *reads, const struct object_query *query,
                                         json_object **out, struct error *why)
{
    AUTO_JSON json_object *copy = cache_state(reads->cache, &query->key, NULL).is_current
                                      ? store_get(reads->cache->store, &query->key).object
                                      : NULL;

    if (copy == NULL ||
        !doc_equal(doc_at(copy, "apiVersion"), doc_at(query->reference, "apiVersion")) ||
        !doc_equal(doc_at(copy, "metadata", "uid"), doc_at(query->reference, "uid"))) {
        return refuse(reads, why);
    }
    reads->gave_a_copy = true;
    *out = STEAL(copy);
    return LOOKUP_FOUND;
}

static enum lookup_status get_owner_live(const struct reads *reads,
                                         const struct object_query *query, json_object **out,
                                         struct error *why)
{
    enum lookup_status status = cache_get_live(reads->cache, reads->live, query, out, why);

    /* A reference may name any version, and only one that is served gets a watch. */
    if (status == LOOKUP_FOUND &&
        doc_equal(doc_at(*out, "apiVersion"), doc_at(query->reference, "apiVersion"))) {
        cache_follow(
            reads->cache,
            &(struct followed){cache_collection_of(&query->key),
                               FOLLOW_COPIES,
                               {.shape = fields_for_lookup,
                                .page_items = COPIES_PAGE_ITEMS,
                                .watch_seconds = COPIES_WATCH_S},
                               .if_unread = "watch a kind of owner, so each write reads it live"});
    }
    return status;
}

static enum lookup_status get(void *context, const struct object_query *query, json_object **out,
                              struct error *why)
{
    struct reads *reads = context;

    if (reads->cache == NULL) {
        return lookup_is_absent_offline(&query->key) ? LOOKUP_ABSENT : refuse(reads, why);
    }
    if (cluster_watch_keeps(&query->key) && query->age >= AGE_RECENT) {
        return get_watched(reads, query, out, why);
    }
    /* A profile may name one of Kubernetes' own kinds as an owner, and those are too many to watch.
     */
    if (query->reference == NULL || !api_group_is_custom(query->key.group)) {
        return get_live(reads, query, out, why);
    }
    if (reads->live != NULL) {
        return get_owner_live(reads, query, out, why);
    }
    return reads->takes_copies ? get_owner_copy(reads, query, out, why) : refuse(reads, why);
}

static enum lookup_status list(void *context, const struct list_query *query, json_object **out,
                               struct error *why)
{
    struct reads *reads = context;

    return reads->live != NULL ? live_list(reads->live, query, out, why) : refuse(reads, why);
}

static struct nodes *nodes(void *context)
{
    const struct reads *reads = context;

    return reads->cache != NULL ? cluster_watch_nodes(reads->cache) : NULL;
}

const struct lookup_source reads_source = {get, list, .nodes = nodes};
