#include "controller/policy_report.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"

enum {
    REFRESH_MS = 10 * 60 * 1000, /* in case someone deleted it, where no watch would tell */
    RETRY_MS = 30000,
    DISCOVERY_LAG_MS = 10000,
    UNSETTLED_RETRY_MS = 2000,
};

/* Both groups take the same fields. */
static const struct report_kind {
    const char *group;
    const char *version;
    const char *name;
    const char *crd;
    bool is_namespaced;
} report_kinds[REPORT_KINDS] = {
    {"wgpolicyk8s.io", "v1alpha2", "ClusterPolicyReport", "clusterpolicyreports.wgpolicyk8s.io",
     false},
    {"wgpolicyk8s.io", "v1alpha2", "PolicyReport", "policyreports.wgpolicyk8s.io", true},
    {"openreports.io", "v1alpha1", "ClusterReport", "clusterreports.openreports.io", false},
    {"openreports.io", "v1alpha1", "Report", "reports.openreports.io", true},
};

/* A value of the context's `reports`. */
struct published {
    uint64_t digest; /* of its results */
    int64_t refresh_ms;
    char object[]; /* its key */
};

static json_object *results_new(const struct inspection *inspection)
{
    json_object *results = doc_array_new();

    ARRAY_EACH (finding, inspection->judgement.findings.items,
                inspection->judgement.findings.count) {
        if (finding->result == FINDING_ADVICE ||
            (inspection->open & RULE_BIT(finding->rule)) == 0) {
            continue;
        }
        AUTO_FREE char *message = finding_message(finding, &inspection->judgement.subject);
        json_object *result = doc_object_new();
        doc_set_string(result, "source", "holdfast");
        doc_set_string(result, "category", "Operator drift");
        doc_set_string(result, "policy", inspection->context->config->rules[finding->rule]->name);
        doc_set(result, "rule", doc_printable_new(text_or(finding->path, "exists")));
        doc_set_string(result, "result", finding->result == FINDING_VIOLATION ? "fail" : "error");
        doc_set_string(result, "severity", severity_name(finding->severity));
        doc_set(result, "message", doc_printable_new(message));
        doc_append(results, result);
    }
    return results;
}

static json_object *report_new(const struct inspection *inspection, const struct object_key *ref,
                               json_object *results)
{
    const json_object *object = inspection->judgement.object;
    AUTO_FREE char *api_version = text_format("%s/%s", ref->group, ref->version);
    json_object *report = object_new(api_version, ref->kind, ref->namespace, ref->name);
    json_object *summary = doc_ensure_object(report, "summary");

    doc_set_string(doc_ensure_object(doc_at(report, "metadata"), "labels"), MANAGED_BY_LABEL,
                   "holdfast");
    if (!inspection->judgement.deleted) {
        object_add_owner(report, doc_string_at(object, "apiVersion"), doc_string_at(object, "kind"),
                         object_name(object), doc_string_at(object, "metadata", "uid"));
    }
    for (const char *const *outcome = DOC_PATH("pass", "fail", "warn", "error", "skip");
         *outcome != NULL; outcome++) {
        doc_set_int(summary, *outcome, 0);
    }
    doc_set(report, "scope", object_reference_new(object));
    DOC_EACH_ITEM (result, results) {
        const char *outcome = doc_string_at(result.value, "result");
        json_object *timestamp = doc_ensure_object(result.value, "timestamp");

        doc_set_int(summary, outcome, doc_int_at(summary, outcome) + 1);
        doc_set_int(timestamp, "seconds", time(NULL));
        doc_set_int(timestamp, "nanos", 0);
    }
    doc_set(report, "results", doc_share(results));
    return report;
}

static enum kube_status write_report(const struct inspection *inspection,
                                     const struct object_key *key, json_object *results,
                                     struct error *err)
{
    int64_t deadline_ms = kube_deadline_ms();

    if (doc_is_empty(results)) {
        enum kube_status status =
            kube_send(inspection->context->client, KUBE_DELETE, key, NULL, deadline_ms, NULL, err);

        return status == KUBE_NOT_FOUND || status == KUBE_NO_SUCH_KIND ? KUBE_OK : status;
    }
    AUTO_JSON json_object *report = report_new(inspection, key, results);
    return kube_send(inspection->context->client, KUBE_APPLY_FORCED, key, report, deadline_ms, NULL,
                     err);
}

static bool is_watched(const struct inspection *inspection, const struct object_key *key)
{
    return cache_follow_changes(inspection->context->cache,
                                &(struct object_key){key->group, key->version, .kind = key->kind});
}

/* After a restart, owners are unknown for a moment. That is no reason to take a report down. */
static bool awaits_first_verdict(const struct inspection *inspection)
{
    for (size_t rule = 0; rule < MOST_RULES && !inspection->status->has_published; rule++) {
        if (inspection->record.reported[rule] != 0 && inspection->status->digests[rule] == 0 &&
            (inspection->is_early ||
             findings_count(&inspection->judgement.findings, rule, FINDING_UNKNOWN) > 0)) {
            return true;
        }
    }
    return false;
}

static bool stands(struct inspection *inspection, const struct object_key *key,
                   const struct published *published)
{
    return is_watched(inspection, key) || inspection_awaits(inspection, published->refresh_ms);
}

/* Spares every other object the same question. */
static void note_absence(const struct inspection *inspection, const struct object_key *crd,
                         struct report_absence *absence)
{
    bool is_settled = inspection->now_ms >= absence->unsettled_until_ms;

    absence->believed_until_ms = inspection->now_ms + (is_settled ? RETRY_MS : UNSETTLED_RETRY_MS);
    absence->poll_ms =
        is_watched(inspection, crd) && is_settled ? NEVER : absence->believed_until_ms;
}

/* Returns whether nothing is left to do for that kind. */
static bool publish_as(struct inspection *inspection, const struct report_kind *kind,
                       json_object *results, uint64_t digest)
{
    struct controller_context *context = inspection->context;
    struct report_absence *absence = &context->report_absences[kind - report_kinds];
    AUTO_FREE char *name = text_format("holdfast-%s", digest_of(inspection->key).hex);
    struct object_key key = {kind->group, kind->version, kind->name, inspection->parts.namespace,
                             .name = name};
    struct object_key crd = {CRD_GROUP, "v1", CRD_KIND, .name = kind->crd};
    AUTO_FREE char *printed = key_print(&key);
    struct published *published = table_get(&context->reports, printed);
    bool is_absent = inspection->now_ms < absence->believed_until_ms;
    struct error err;

    if (digest != 0 && published != NULL && digest == published->digest &&
        stands(inspection, &key, published)) {
        return true;
    }
    enum kube_status status =
        is_absent ? KUBE_NO_SUCH_KIND : write_report(inspection, &key, results, &err);
    if (status == KUBE_OK && digest != 0) {
        AUTO_FREE char *printed_crd = key_print(&crd);

        /* An aggregated API server has no CRD to announce it, and the other objects are waiting. */
        if (absence->believed_until_ms != 0) {
            changes_note(&context->changes, printed_crd, NULL);
        }
        published = memory_new(sizeof *published + strlen(inspection->key) + 1);
        *published = (struct published){digest, inspection->now_ms + REFRESH_MS};
        memcpy(published->object, inspection->key, strlen(inspection->key) + 1);
        table_put(&context->reports, printed, published);
        inspection->record.has_policy_report = inspection->status->has_published = true;
        return stands(inspection, &key, published);
    }
    if (status != KUBE_OK && status != KUBE_NO_SUCH_KIND) {
        log_at(status == KUBE_FORBIDDEN ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARN,
               "cannot write a PolicyReport", "group", kind->group, "object", inspection->key,
               "cause", err.message);
        inspection_again_at(inspection, inspection->now_ms + RETRY_MS);
        return false;
    }
    table_remove(&context->reports, printed);
    if (status == KUBE_NO_SUCH_KIND && !is_absent) {
        note_absence(inspection, &crd, absence);
    }
    inspection_again_at(inspection, digest != 0 ? absence->poll_ms : NEVER);
    return true;
}

void policy_report_publish(struct inspection *inspection)
{
    AUTO_JSON json_object *results = results_new(inspection);
    uint64_t digest = doc_is_empty(results) ? 0 : digest_number(doc_print(results));
    bool is_done = true;

    if ((digest == 0 && !inspection->record.has_policy_report) ||
        awaits_first_verdict(inspection)) {
        return;
    }
    for (size_t i = 0; i < REPORT_KINDS; i++) {
        if (report_kinds[i].is_namespaced == (inspection->parts.namespace != NULL)) {
            is_done &= publish_as(inspection, &report_kinds[i], results, digest);
        }
    }
    if (digest == 0 && is_done) {
        inspection->record.has_policy_report = inspection->status->has_published = false;
    }
}

static void lose(struct controller_context *context, const char *key)
{
    const struct published *published = table_get(&context->reports, key);

    if (published != NULL) {
        queue_add(&context->queue, published->object, clock_now_ms());
        table_remove(&context->reports, key);
    }
}

void policy_report_note_change(struct controller_context *context, const struct object_key *key,
                               const char *version)
{
    AUTO_FREE char *changed = key->name != NULL ? key_print(key) : key_prefix_new(key);

    /* With no name, any object of the kind may have changed. */
    if (key->name == NULL) {
        TABLE_EACH (row, &context->reports) {
            if (text_starts_with(row.key, changed)) {
                lose(context, row.key);
            }
        }
    } else if (version == NULL) {
        lose(context, changed);
    }
    for (size_t i = 0; i < REPORT_KINDS && key_is_of(key, CRD_GROUP, CRD_KIND); i++) {
        if (key->name == NULL || text_equal(key->name, report_kinds[i].crd)) {
            context->report_absences[i] = (struct report_absence){
                .unsettled_until_ms = version != NULL ? clock_now_ms() + DISCOVERY_LAG_MS : 0};
            queue_add_all(&context->queue, &context->statuses, clock_now_ms());
        }
    }
}
