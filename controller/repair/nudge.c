#include "controller/repair/nudge.h"

#include "base/clock.h"

#define NUDGE_ANNOTATION "holdfast.dev/nudged"

static bool can_nudge_through(const void *filter, const json_object *workload)
{
    const struct subject *subject = filter;

    return !object_is_terminating(workload) &&
           !config_bars_repair(subject->config, object_namespace(workload)) &&
           subject->config->rules[subject->rule]->repair.shares_operator(subject, workload);
}

json_object *nudge_find_workload(const struct inspection *inspection, size_t rule)
{
    struct subject subject = inspection->judgement.subject;
    json_object *workload = NULL;

    if (subject.config->rules[rule]->repair.shares_operator == NULL) {
        return kind_is(subject.kind, KIND_WORKLOAD) ? doc_share(subject.object) : NULL;
    }
    subject.rule = rule;
    for (const struct kind *kind = kinds; kind->name != NULL && workload == NULL; kind++) {
        struct list_query query = {kind_key(kind, NULL, NULL), .accepts = can_nudge_through,
                                   .filter = &subject, .most = 1};
        AUTO_JSON json_object *found =
            kind_rolls(kind) ? store_list_new(inspection->context->cache->store, &query) : NULL;

        workload = doc_share(doc_item(found, 0));
    }
    return workload;
}

enum kube_status nudge_send(struct kube_client *client, const json_object *workload,
                            struct error *err)
{
    struct object_key ref =
        kind_key(kind_of(workload), object_namespace(workload), object_name(workload));
    AUTO_FREE char *version = NULL;
    AUTO_JSON json_object *patch = doc_object_new();
    AUTO_JSON json_object *after = NULL;
    json_object *metadata = doc_ensure_object(patch, "metadata");
    struct error ignored;

    if (kube_send_for_version(client, KUBE_GET, &ref, NULL, &version, err) != KUBE_OK) {
        return KUBE_REFUSED;
    }
    /* The version too, so that two nudges in one second differ. */
    AUTO_FREE char *value =
        text_format("%s %s", clock_format(time(NULL)).text, text_or(version, ""));
    doc_set_string(metadata, "resourceVersion", version);
    doc_set_string(doc_ensure_object(metadata, "annotations"), NUDGE_ANNOTATION, value);
    enum kube_status status =
        kube_send(client, KUBE_PATCH_MERGE, &ref, patch, kube_deadline_ms(), NULL, err);
    if (status != KUBE_FAILED || kube_get(client, &ref, fields_for_lookup, kube_deadline_ms(),
                                          &after, &ignored) != KUBE_OK) {
        return status;
    }
    return text_equal(object_annotation(after, NUDGE_ANNOTATION), value) ? KUBE_OK : KUBE_REFUSED;
}
