#include "controller/repair/write.h"

#include <inttypes.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/json/pointer.h"
#include "controller/second_look.h"
#include "policy/evaluate.h"

void repair_write_done(struct repair_write *write)
{
    json_object_put(write->live);
    json_object_put(write->patch);
}

static bool has_opted_in(const struct subject *subject, size_t rule)
{
    const char *label = subject->config->rules[rule]->repair.opt_in_label;
    AUTO_JSON json_object *namespace = NULL;

    return label == NULL || !subject->config->repair_needs_opt_in ||
           (lookup_namespace(subject->lookup, subject->namespace, AGE_CURRENT, &namespace) ==
                LOOKUP_FOUND &&
            text_equal(object_label(namespace, label), "enabled"));
}

/* Only findings that have outlived the grace period count, so those that differ live do not. */
static rule_set confirmed_rules(const struct inspection *inspection, const struct judgement *live)
{
    AUTO_REPAIR_DECISION struct repair_decision decision = repair_decide(
        &(struct repair_case){&live->subject, &live->findings, &inspection->record.repair,
                              inspection->status->timers, inspection->now_ms});
    rule_set rules = 0;

    for (size_t id = 0; id < live->subject.config->rule_count; id++) {
        if ((inspection->decision.write & decision.write & RULE_BIT(id)) != 0 &&
            findings_digest(&live->findings, id) == inspection->status->digests[id] &&
            has_opted_in(&live->subject, id)) {
            rules |= RULE_BIT(id);
        }
    }
    return rules;
}

enum kube_status repair_write_prepare(const struct inspection *inspection, struct repair_write *out,
                                      struct error *err)
{
    AUTO_SECOND_LOOK struct second_look look = {0};
    const struct judgement *live = &look.judgement;
    enum kube_status status = second_look_take(inspection, &look, err);

    if (status != KUBE_OK || live->deleted != inspection->judgement.deleted ||
        !text_equal(doc_string_at(live->object, "metadata", "uid"), inspection->record.uid)) {
        return status;
    }
    out->rules = confirmed_rules(inspection, live);
    if (live->deleted) {
        json_object_object_del(doc_at(live->object, "metadata"), "uid");
        out->patch = out->rules != 0 ? doc_share(live->object) : NULL;
        return KUBE_OK;
    }
    out->live = doc_copy(live->object);
    AUTO_JSON json_object *patch = rules_fix(&live->subject, live->object, out->rules, FIX_CERTAIN);
    if (!doc_is_empty(patch)) {
        patch_append(patch, "replace", "/metadata/resourceVersion",
                     doc_copy(doc_at(out->live, "metadata", "resourceVersion")));
        out->patch = STEAL(patch);
    }
    return KUBE_OK;
}

char *repair_write_version(const struct inspection *inspection, const json_object *live)
{
    /* A workload's resourceVersion also moves with its status. */
    if (live != NULL && kind_is(inspection->judgement.subject.kind, KIND_WORKLOAD)) {
        return text_format("%" PRId64, doc_int_at(live, "metadata", "generation"));
    }
    return text_copy(text_or(doc_string_at(live, "metadata", "resourceVersion"), ""));
}

enum kube_status repair_write_verify(const struct inspection *inspection)
{
    AUTO_JSON json_object *live = NULL;
    struct error ignored;
    enum kube_status status = kube_get(inspection->context->client, &inspection->parts,
                                       fields_for_lookup, kube_deadline_ms(), &live, &ignored);
    AUTO_FREE char *version = repair_write_version(inspection, live);

    if (status != KUBE_OK && status != KUBE_NOT_FOUND) {
        return KUBE_FAILED;
    }
    return text_equal(version, inspection->record.repair.attempt.version) ? KUBE_REFUSED : KUBE_OK;
}

enum kube_status repair_write_send(const struct inspection *inspection,
                                   const struct repair_write *write, struct error *err)
{
    /* Unlike a POST, an apply names the object in its URL, so the right to create can be limited
     * by name. It is not forced, so it yields to an object that has come back different. */
    enum kube_status status =
        kube_send(inspection->context->client, write->live != NULL ? KUBE_PATCH_JSON : KUBE_APPLY,
                  &inspection->parts, write->patch, kube_deadline_ms(), NULL, err);

    return status == KUBE_FAILED ? repair_write_verify(inspection) : status;
}
