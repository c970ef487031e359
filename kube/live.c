#include "kube/live.h"

#include "base/clock.h"
#include "base/metrics.h"

enum result {
    RESULT_FOUND,
    RESULT_ABSENT,
    RESULT_FORBIDDEN,
    RESULT_FAILED,
    RESULT_COUNT
};

static atomic_uint_fast64_t results[RESULT_COUNT];
static struct histogram durations;

struct gathering {
    const struct list_query *query;
    json_object *accepted;
};

static bool gather(void *context, json_object *object)
{
    const struct gathering *gathering = context;

    return list_query_offer(gathering->query, object, gathering->accepted);
}

static enum kube_status list(const struct live *live, const struct list_query *query,
                             json_object **out, struct error *why)
{
    AUTO_JSON json_object *accepted = doc_array_new();
    struct kube_list request = {
        .label_selector = query->label_selector,
        .field_selector = query->field_selector,
        .may_lag = query->age >= AGE_RECENT,
        .shape = query->shape != NULL ? query->shape : live->shape,
        .deadline_ms = live->deadline_ms,
        .visit = gather,
        .context = &(struct gathering){query, accepted},
    };
    enum kube_status status = kube_list(live->client, &query->collection, &request, NULL, why);

    *out = status == KUBE_OK ? STEAL(accepted) : NULL;
    return status;
}

static enum kube_status get_by_list(const struct live *live, const struct object_query *query,
                                    json_object **out, struct error *why)
{
    const struct object_key *key = &query->key;
    AUTO_TEXT struct text selector = {0};
    AUTO_JSON json_object *found = NULL;

    text_append(&selector, "metadata.name=");
    for (const char *at = key->name; *at != '\0'; at++) {
        text_printf(&selector, "%s%c", *at == ',' || *at == '=' || *at == '\\' ? "\\" : "", *at);
    }
    struct list_query by_name = {
        {key->group, key->version, key->kind,
         .namespace = text_equal(key->namespace, LOOKUP_ANY_NAMESPACE) ? NULL : key->namespace},
        .field_selector = selector.data,
        .shape = query->shape,
        .most = 1};
    enum kube_status status = list(live, &by_name, &found, why);
    *out = doc_share(doc_item(found, 0));
    return status == KUBE_OK && *out == NULL ? KUBE_NOT_FOUND : status;
}

static void explain_forbidden(const struct live *live, const struct object_key *key,
                              struct error *why)
{
    struct kube_resource resource;
    struct error ignored;

    if (live->under_chart &&
        kube_resolve(live->client, key, live->deadline_ms, &resource, &ignored) == KUBE_OK) {
        error_write(why,
                    "Holdfast is forbidden to read it: add {group: %s, resource: %s} to the chart "
                    "value extraOwners",
                    text_or(key->group, "\"\""), resource.plural);
    }
}

static enum lookup_status conclude(const struct live *live, const struct object_key *key,
                                   enum kube_status status, int64_t started_us, struct error *why)
{
    enum result result = status == KUBE_OK                                         ? RESULT_FOUND
                         : status == KUBE_NOT_FOUND || status == KUBE_NO_SUCH_KIND ? RESULT_ABSENT
                         : status == KUBE_FORBIDDEN ? RESULT_FORBIDDEN
                                                    : RESULT_FAILED;

    results[result]++;
    metrics_observe(&durations, clock_now_us() - started_us);
    if (result == RESULT_FORBIDDEN) {
        explain_forbidden(live, key, why);
    }
    return result == RESULT_FOUND    ? LOOKUP_FOUND
           : result == RESULT_ABSENT ? LOOKUP_ABSENT
                                     : LOOKUP_UNKNOWN;
}

enum lookup_status live_find_crd(const struct live *live, const struct object_key *key, char **name,
                                 struct error *why)
{
    struct object_key kind = {key->namespace, .kind = key->name};
    struct kube_resource resource;
    enum kube_status status = kube_resolve(live->client, &kind, live->deadline_ms, &resource, why);

    if (status != KUBE_OK) {
        return status == KUBE_NO_SUCH_KIND ? LOOKUP_ABSENT : LOOKUP_UNKNOWN;
    }
    *name = text_format("%s.%s", resource.plural, text_or(kind.group, ""));
    return LOOKUP_FOUND;
}

static enum lookup_status get_schema(const struct live *live, const struct object_query *query,
                                     json_object **out, struct error *why)
{
    AUTO_FREE char *name = NULL;
    enum lookup_status status = live_find_crd(live, &query->key, &name, why);
    struct object_key crd = {CRD_GROUP, "v1", CRD_KIND, .name = name};

    /* A kind that an extension serves has none. */
    return status == LOOKUP_FOUND && kube_get(live->client, &crd, query->shape, live->deadline_ms,
                                              out, why) != KUBE_OK
               ? LOOKUP_UNKNOWN
               : status;
}

static enum lookup_status refuse(struct error *why)
{
    error_write(why, "only an audit can tell");
    return LOOKUP_UNKNOWN;
}

enum lookup_status live_get(const struct live *live, const struct object_query *query,
                            json_object **out, struct error *why)
{
    const struct object_key *key = &query->key;
    int64_t started_us = clock_now_us();

    if (text_equal(key->group, OWN_GROUP)) {
        return text_equal(key->kind, SCHEMA_KIND) ? get_schema(live, query, out, why) : refuse(why);
    }
    enum kube_status status =
        live->gets_by_list || text_equal(key->namespace, LOOKUP_ANY_NAMESPACE)
            ? get_by_list(live, query, out, why)
            : kube_get(live->client, key, query->shape != NULL ? query->shape : live->shape,
                       live->deadline_ms, out, why);
    return conclude(live, key, status, started_us, why);
}

enum lookup_status live_list(const struct live *live, const struct list_query *query,
                             json_object **out, struct error *why)
{
    int64_t started_us = clock_now_us();

    return query->collection.kind == NULL
               ? refuse(why)
               : conclude(live, &query->collection, list(live, query, out, why), started_us, why);
}

void live_write_metrics(struct text *out)
{
    static const char *const names[RESULT_COUNT] = {"found", "absent", "forbidden", "failed"};

    struct metric by_result = metrics_describe(out, "holdfast_lookups_total", "counter",
                                               "Live reads of owners and other objects.");
    for (size_t i = 0; i < RESULT_COUNT; i++) {
        metrics_sample(by_result, LABELS("result", names[i]), (double)results[i]);
    }
    struct metric times = metrics_describe(out, "holdfast_lookup_duration_seconds", "histogram",
                                           "How long those reads took.");
    metrics_histogram(times, NULL, &durations);
}
