#include "controller/policy_report.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"

#define GROUP "wgpolicyk8s.io"
#define VERSION "v1alpha2"

enum {
    RETRY_MS = 30000,
    REFRESH_MS = 10 * 60 * 1000, /* in case someone deleted it */
};

static json_object *results_new(const struct inspection *inspection)
{
    json_object *results = doc_array_new();

    for (size_t i = 0; i < inspection->judgement.findings.count; i++) {
        const struct finding *finding = &inspection->judgement.findings.items[i];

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
        doc_set(result, "message", doc_printable_new(message));
        doc_append(results, result);
    }
    return results;
}

static json_object *report_new(const struct inspection *inspection, const struct kube_ref *ref,
                               json_object *results)
{
    const json_object *object = inspection->judgement.object;
    json_object *report = object_new(GROUP "/" VERSION, ref->kind, ref->namespace, ref->name);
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

static enum kube_status write_report(const struct inspection *inspection, json_object *results,
                                     struct error *err)
{
    AUTO_FREE char *name = text_format("holdfast-%s", digest_of(inspection->key).hex);
    const char *namespace = inspection->parts.namespace;
    struct kube_ref ref = {GROUP, VERSION,
                           namespace != NULL ? "PolicyReport" : "ClusterPolicyReport", namespace,
                           name};
    int64_t deadline_ms = clock_now_ms() + REQUEST_TIMEOUT_MS;

    if (doc_is_empty(results)) {
        enum kube_status status = kube_delete(inspection->context->client, &ref, deadline_ms, err);

        return status == KUBE_NOT_FOUND || status == KUBE_NO_SUCH_KIND ? KUBE_OK : status;
    }
    AUTO_JSON json_object *report = report_new(inspection, &ref, results);
    return kube_patch(inspection->context->client, &ref, KUBE_PATCH_APPLY, report, deadline_ms,
                      NULL, err);
}

/* After a restart, owners are unknown for a moment. That is no reason to take a report down. */
static bool awaits_first_verdict(const struct inspection *inspection)
{
    for (size_t rule = 0; rule < MOST_RULES && inspection->status->published == 0; rule++) {
        if (inspection->record.reported[rule] != 0 && inspection->status->digests[rule] == 0 &&
            findings_count(&inspection->judgement.findings, rule, FINDING_UNKNOWN) > 0) {
            return true;
        }
    }
    return false;
}

void policy_report_publish(struct inspection *inspection)
{
    struct controller_context *context = inspection->context;
    AUTO_JSON json_object *results = results_new(inspection);
    uint64_t digest = doc_is_empty(results) ? 0 : digest_number(doc_print(results));
    int64_t *retry_ms = &context->reports_retry_ms[inspection->parts.namespace != NULL];
    struct error err;

    if ((digest == 0 && !inspection->record.has_policy_report) ||
        awaits_first_verdict(inspection)) {
        return;
    }
    if (digest != 0 && digest == inspection->status->published &&
        inspection->now_ms < inspection->status->republish_ms) {
        inspection_again_at(inspection, inspection->status->republish_ms);
        return;
    }
    if (inspection->now_ms >= *retry_ms) {
        enum kube_status status = write_report(inspection, results, &err);

        if (status == KUBE_OK) {
            inspection->status->published = digest;
            inspection->status->republish_ms =
                digest != 0 ? inspection->now_ms + REFRESH_MS : NEVER;
            inspection_again_at(inspection, inspection->status->republish_ms);
            inspection->record.has_policy_report = digest != 0;
            return;
        }
        log_at(status == KUBE_NO_SUCH_KIND || status == KUBE_FORBIDDEN ? LOG_LEVEL_DEBUG
                                                                       : LOG_LEVEL_WARN,
               "cannot write a PolicyReport", "object", inspection->key, "cause", err.message);
        /* With no CRD, spare every other object the same question. */
        if (status == KUBE_NO_SUCH_KIND) {
            *retry_ms = inspection->now_ms + RETRY_MS;
        }
    }
    inspection_again_at(inspection,
                        *retry_ms > inspection->now_ms ? *retry_ms : inspection->now_ms + RETRY_MS);
}
