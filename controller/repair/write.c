#include "controller/repair/write.h"

#include "audit/plan.h"
#include "base/clock.h"
#include "base/json/pointer.h"
#include "base/log.h"
#include "kube/live_lookup.h"
#include "policy/fields.h"
#include "policy/rollout_mark.h"
#include "policy/rules/rbac/baseline.h"

enum {
    DISOWN_ATTEMPTS = 5
};

void repair_write_done(struct repair_write *write)
{
    json_object_put(write->live);
    json_object_put(write->patch);
}

static struct kube_ref ref_of(const struct inspection *inspection)
{
    const struct lookup_key *parts = &inspection->parts;

    return (struct kube_ref){parts->group, "v1", parts->kind, parts->namespace, parts->name};
}

static bool has_opted_in(const struct inspection *inspection, const struct lookup *lookup)
{
    struct lookup_key key = {
        .group = "", .version = "v1", .kind = "Namespace", .name = inspection->subject.namespace};
    const char *label = inspection->context->opt_in_label;
    AUTO_JSON json_object *namespace = NULL;
    struct error ignored;

    return label == NULL ||
           (lookup->get(lookup->context, &key, &namespace, &ignored) == LOOKUP_FOUND &&
            text_equal(object_label(namespace, label), "enabled"));
}

/* Only findings that have outlived the grace period count, so those that differ live do not. */
static unsigned still_standing(const struct inspection *inspection, const struct subject *subject,
                               unsigned rules)
{
    AUTO_FINDINGS struct findings findings = {0};
    unsigned standing = 0;

    if (inspection->deleted) {
        baseline_check_deleted(subject, &findings);
    } else {
        rules_evaluate(subject, STAGE_AUDIT, &findings);
    }
    for (size_t i = 0; i < findings.count; i++) {
        enum rule_id rule = findings.items[i].rule;

        if (plan_for(subject, &findings.items[i]).writes &&
            inspection_digest(&findings, rule) == inspection->tracked->rules[rule].digest) {
            standing |= 1U << rule;
        }
    }
    if ((standing & rules & 1U << RULE_TOLERATION) != 0 &&
        !has_opted_in(inspection, subject->lookup)) {
        standing &= ~(1U << RULE_TOLERATION);
    }
    return standing & rules;
}

enum kube_status repair_write_prepare(const struct inspection *inspection, unsigned rules,
                                      struct repair_write *out, struct error *err)
{
    struct kube_ref ref = ref_of(inspection);
    struct live_lookup live = {inspection->context->client, fields_for_lookup,
                               clock_now_ms() + REQUEST_TIMEOUT_MS, false};
    struct subject subject = inspection->subject;
    enum kube_status status = kube_get(live.client, &ref, NULL, live.deadline_ms, &out->live, err);

    subject.lookup = &(struct lookup){live_lookup_get, &live};
    if (status == KUBE_NOT_FOUND) {
        out->rules = inspection->deleted ? still_standing(inspection, &subject, rules) : 0;
        if (out->rules != 0) {
            out->patch = baseline_object_new(subject.kind, &inspection->parts,
                                             doc_at(inspection->record, "baseline"));
        }
        return KUBE_OK;
    }
    if (status != KUBE_OK || !doc_equal(doc_at(out->live, "metadata", "uid"),
                                        doc_at(subject.object, "metadata", "uid"))) {
        return status;
    }
    AUTO_JSON json_object *fixed = doc_copy(out->live);
    subject.object = fixed;
    subject.break_glass_is_spent = plan_break_glass_is_spent(fixed, inspection->record);
    out->rules = still_standing(inspection, &subject, rules);
    AUTO_JSON json_object *patch = rules_fix(&subject, fixed, out->rules, false);
    if (!doc_is_empty(patch)) {
        patch_append(patch, "replace", "/metadata/resourceVersion",
                     doc_copy(doc_at(out->live, "metadata", "resourceVersion")));
        out->patch = STEAL(patch);
    }
    return KUBE_OK;
}

/* A write makes us the manager of what it changed, and the next server-side apply by the field's
 * real author, such as Helm 4, would fail with a conflict. So shrink our entries in managedFields
 * to the one annotation that is ours. They stay for their time, which dates the rollout. */
static json_object *disown_patch_new(const json_object *stored)
{
    static const char *const ours[] = {"f:spec", "f:template", "f:metadata", "f:annotations",
                                       ("f:" ROLLOUT_MARK)};
    json_object *patch = doc_array_new();

    DOC_EACH_ITEM (entry, doc_at(stored, "metadata", "managedFields")) {
        if (!text_equal(doc_string_at(entry.value, "manager"), "holdfast")) {
            continue;
        }
        AUTO_FREE char *manager = text_format("/metadata/managedFields/%zu/manager", entry.index);
        AUTO_FREE char *path = text_format("/metadata/managedFields/%zu/fieldsV1", entry.index);
        json_object *fields = doc_object_new();
        json_object *inner = fields;

        for (size_t i = doc_at(stored, "spec") != NULL ? 0 : 2; i < ARRAY_LEN(ours); i++) {
            inner = doc_ensure_object(inner, ours[i]);
        }
        patch_append(patch, "test", manager, doc_string_new("holdfast"));
        patch_append(patch, "replace", path, fields);
    }
    return patch;
}

static void disown(const struct inspection *inspection, json_object *owned_stored)
{
    struct kube_client *client = inspection->context->client;
    struct kube_ref ref = ref_of(inspection);
    int64_t deadline_ms = clock_now_ms() + REQUEST_TIMEOUT_MS;
    AUTO_JSON json_object *stored = owned_stored;
    struct error err;

    /* Its status is changing just now, and each change reorders the entries. */
    for (int attempt = 0; attempt < DISOWN_ATTEMPTS; attempt++) {
        AUTO_JSON json_object *patch = disown_patch_new(stored);

        json_object_put(STEAL(stored));
        if (doc_is_empty(patch) ||
            kube_patch(client, &ref, KUBE_PATCH_JSON, patch, deadline_ms, NULL, &err) == KUBE_OK) {
            return;
        }
        if (kube_get(client, &ref, NULL, deadline_ms, &stored, &err) != KUBE_OK) {
            break;
        }
    }
    log_warn("still the manager of repaired fields", "object", inspection->key, "cause",
             err.message);
}

enum kube_status repair_write_send(const struct inspection *inspection,
                                   const struct repair_write *write, struct error *err)
{
    struct kube_ref ref = ref_of(inspection);
    json_object *stored = NULL;
    /* Unlike a POST, an apply names the object in its URL, so the right to create can be limited
     * by name. It is not forced, so it yields to an object that has come back different. */
    enum kube_status status = kube_patch(
        inspection->context->client, &ref, write->live != NULL ? KUBE_PATCH_JSON : KUBE_PATCH_APPLY,
        write->patch, clock_now_ms() + REQUEST_TIMEOUT_MS, &stored, err);

    if (status == KUBE_OK) {
        disown(inspection, stored);
    }
    return status;
}
