#include "controller/policy_report.h"

#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"

enum {
    REFRESH_MS = 10 * 60 * 1000, /* in case someone deleted it, where no watch would tell */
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
    struct object_key ref = {key->group, key->version, key->kind, key->namespace, key->name};
    int64_t deadline_ms = clock_now_ms() + REQUEST_TIMEOUT_MS;

    if (doc_is_empty(results)) {
        enum kube_status status = kube_delete(inspection->context->client, &ref, deadline_ms, err);

        return status == KUBE_NOT_FOUND || status == KUBE_NO_SUCH_KIND ? KUBE_OK : status;
    }
    AUTO_JSON json_object *report = report_new(inspection, &ref, results);
    return kube_patch(inspection->context->client, &ref, KUBE_PATCH_APPLY_FORCED, report,
                      deadline_ms, NULL, err);
}

/* After a restart, owners are unknown for a moment. That is no reason to take a report down. */
static bool awaits_first_verdict(const struct inspection *inspection)
{
    for (size_t api = 0; api < REPORT_APIS; api++) {
        if (inspection->status->reports[api].digest != 0) {
            return false;
        }
    }
    for (size_t rule = 0; rule < MOST_RULES; rule++) {
        if (inspection->record.reported[rule] != 0 && inspection->status->digests[rule] == 0 &&
            (inspection->is_early ||
             findings_count(&inspection->judgement.findings, rule, FINDING_UNKNOWN) > 0)) {
            return true;
        }
    }
    return false;
}

static bool stands(struct inspection *inspection, const struct object_key *key,
                   const struct published_report *published)
{
    enum report_presence presence = report_upkeep_presence(&inspection->context->reports, key);

    if (presence == REPORT_UNWATCHED && inspection->now_ms < published->refresh_ms) {
        inspection_again_at(inspection, published->refresh_ms);
        return true;
    }
    return presence == REPORT_PRESENT;
}

/* Returns whether nothing is left to do in that API. */
static bool publish_in(struct inspection *inspection, size_t api, json_object *results,
                       uint64_t digest)
{
    struct report_upkeep *upkeep = &inspection->context->reports;
    struct published_report *published = &inspection->status->reports[api];
    const struct report_kind *kind = report_kind_of(api, inspection->parts.namespace != NULL);
    AUTO_FREE char *name = text_format("holdfast-%s", digest_of(inspection->key).hex);
    struct object_key key = {kind->group, kind->version, kind->name, inspection->parts.namespace,
                             .name = name};
    bool is_absent = inspection->now_ms < report_upkeep_absence(upkeep, kind).believed_until_ms;
    struct error err;

    if (digest != 0 && digest == published->digest && stands(inspection, &key, published)) {
        return true;
    }
    enum kube_status status =
        is_absent ? KUBE_NO_SUCH_KIND : write_report(inspection, &key, results, &err);
    if (status == KUBE_OK && digest != 0) {
        *published = (struct published_report){digest, inspection->now_ms + REFRESH_MS};
        inspection->record.has_policy_report = true;
        report_upkeep_note_stored(upkeep, kind, &key, inspection->key);
        return stands(inspection, &key, published);
    }
    if (status != KUBE_OK && status != KUBE_NO_SUCH_KIND) {
        log_at(status == KUBE_FORBIDDEN ? LOG_LEVEL_DEBUG : LOG_LEVEL_WARN,
               "cannot write a PolicyReport", "group", kind->group, "object", inspection->key,
               "cause", err.message);
        inspection_again_at(inspection, inspection->now_ms + REPORT_RETRY_MS);
        return false;
    }
    *published = (struct published_report){0};
    report_upkeep_forget(upkeep, &key);
    /* Spare every other object the same question. */
    if (status == KUBE_NO_SUCH_KIND && !is_absent) {
        report_upkeep_note_absence(upkeep, kind, inspection->now_ms);
    }
    inspection_again_at(inspection,
                        digest != 0 ? report_upkeep_absence(upkeep, kind).poll_ms : NEVER);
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
    for (size_t api = 0; api < REPORT_APIS; api++) {
        is_done &= publish_in(inspection, api, results, digest);
    }
    if (digest == 0 && is_done) {
        inspection->record.has_policy_report = false;
    }
}
