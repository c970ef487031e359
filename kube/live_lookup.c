#include "kube/live_lookup.h"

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

static bool keep_first(void *context, json_object *object)
{
    *(json_object **)context = doc_share(object);
    return false;
}

static enum kube_status get_by_list(const struct live_lookup *live, const struct object_key *ref,
                                    json_object **out, struct error *why)
{
    AUTO_TEXT struct text selector = {0};
    struct object_key collection = {
        ref->group, ref->version, ref->kind,
        text_equal(ref->namespace, LOOKUP_ANY_NAMESPACE) ? NULL : ref->namespace, NULL};
    json_object *first = NULL;

    text_append(&selector, "metadata.name=");
    for (const char *at = ref->name; *at != '\0'; at++) {
        text_printf(&selector, "%s%c", *at == ',' || *at == '=' || *at == '\\' ? "\\" : "", *at);
    }
    struct kube_list list = {
        .field_selector = selector.data,
        .shape = live->shape,
        .deadline_ms = live->deadline_ms,
        .visit = keep_first,
        .context = &first,
    };
    enum kube_status status = kube_list(live->client, &collection, &list, NULL, why);
    *out = first;
    return status == KUBE_OK && first == NULL ? KUBE_NOT_FOUND : status;
}

struct gathering {
    const struct lookup_key *key;
    json_object *accepted;
};

static bool gather(void *context, json_object *object)
{
    const struct gathering *gathering = context;

    if (gathering->key->accepts(gathering->key->filter, object)) {
        doc_append(gathering->accepted, doc_share(object));
    }
    return gathering->key->most == 0 || doc_count(gathering->accepted) < gathering->key->most;
}

static enum kube_status get_accepted(const struct live_lookup *live, const struct object_key *ref,
                                     const struct lookup_key *key, json_object **out,
                                     struct error *why)
{
    AUTO_JSON json_object *accepted = doc_array_new();
    struct kube_list list = {
        .label_selector = key->label_selector,
        .field_selector = key->field_selector,
        .may_lag = key->may_lag,
        .shape = live->shape,
        .deadline_ms = live->deadline_ms,
        .visit = gather,
        .context = &(struct gathering){key, accepted},
    };
    enum kube_status status = kube_list(live->client, ref, &list, NULL, why);

    *out = status == KUBE_OK ? STEAL(accepted) : NULL;
    return status;
}

static void explain_forbidden(const struct live_lookup *live, const struct object_key *ref,
                              struct error *why)
{
    struct kube_resource resource;
    struct error ignored;

    if (live->under_chart &&
        kube_resolve(live->client, ref, live->deadline_ms, &resource, &ignored) == KUBE_OK) {
        error_write(why,
                    "Holdfast is forbidden to read it: add {group: %s, resource: %s} to the chart "
                    "value extraOwners",
                    text_or(ref->group, "\"\""), resource.plural);
    }
}

static enum lookup_status get_schema(const struct live_lookup *live, const struct lookup_key *key,
                                     json_object **out, struct error *why)
{
    struct object_key kind = {key->namespace, NULL, key->name, NULL, NULL};
    struct kube_resource resource;
    enum kube_status status = kube_resolve(live->client, &kind, live->deadline_ms, &resource, why);

    if (status != KUBE_OK) {
        return status == KUBE_NO_SUCH_KIND ? LOOKUP_ABSENT : LOOKUP_UNKNOWN;
    }
    AUTO_FREE char *name = text_format("%s.%s", resource.plural, text_or(kind.group, ""));
    struct object_key crd = {CRD_GROUP, "v1", CRD_KIND, NULL, name};
    return kube_get(live->client, &crd, lookup_schema_shape, live->deadline_ms, out, why) == KUBE_OK
               ? LOOKUP_FOUND
               : LOOKUP_UNKNOWN;
}

static enum lookup_status look_up(void *context, const struct lookup_key *key, bool by_list,
                                  json_object **out, struct error *why)
{
    if (key->topic == LOOKUP_SCHEMA) {
        return get_schema(context, key, out, why);
    }
    if (key->topic == LOOKUP_INDEX || key->topic == LOOKUP_LINKS) {
        error_write(why, "only an audit can tell");
        return LOOKUP_UNKNOWN;
    }
    struct live_lookup shaped = *(const struct live_lookup *)context;
    const struct live_lookup *live = &shaped;
    struct object_key ref = {key->group, key->version, key->kind, key->namespace, key->name};
    int64_t started_us = clock_now_us();

    shaped.shape = key->shape != NULL ? key->shape : shaped.shape;
    enum kube_status status =
        key->name == NULL ? get_accepted(live, &ref, key, out, why)
        : by_list         ? get_by_list(live, &ref, out, why)
                          : kube_get(live->client, &ref, live->shape, live->deadline_ms, out, why);
    enum result result = status == KUBE_OK                                         ? RESULT_FOUND
                         : status == KUBE_NOT_FOUND || status == KUBE_NO_SUCH_KIND ? RESULT_ABSENT
                         : status == KUBE_FORBIDDEN ? RESULT_FORBIDDEN
                                                    : RESULT_FAILED;

    results[result]++;
    metrics_observe(&durations, clock_now_us() - started_us);
    if (result == RESULT_FORBIDDEN) {
        explain_forbidden(live, &ref, why);
    }
    return result == RESULT_FOUND    ? LOOKUP_FOUND
           : result == RESULT_ABSENT ? LOOKUP_ABSENT
                                     : LOOKUP_UNKNOWN;
}

enum lookup_status live_lookup_get(void *context, const struct lookup_key *key, json_object **out,
                                   struct error *why)
{
    return look_up(context, key, text_equal(key->namespace, LOOKUP_ANY_NAMESPACE), out, why);
}

enum lookup_status live_lookup_get_by_list(void *context, const struct lookup_key *key,
                                           json_object **out, struct error *why)
{
    return look_up(context, key, true, out, why);
}

void live_lookup_write_metrics(struct text *out)
{
    static const char *const names[RESULT_COUNT] = {"found", "absent", "forbidden", "failed"};
    static const char results_name[] = "holdfast_lookups_total";
    static const char durations_name[] = "holdfast_lookup_duration_seconds";

    metrics_describe(out, results_name, "counter", "Live reads of owners and other objects.");
    for (size_t i = 0; i < RESULT_COUNT; i++) {
        metrics_sample(out, results_name, LABELS("result", names[i]), (double)results[i]);
    }
    metrics_describe(out, durations_name, "histogram", "How long those reads took.");
    metrics_histogram(out, durations_name, NULL, &durations);
}
