#include "audit/why/arrival.h"

#include <inttypes.h>

#include "base/clock.h"
#include "model/workload.h"
#include "policy/links/lineage.h"
#include "policy/owners_operator.h"
#include "policy/pods.h"

enum {
    SETTLING_S = 2,    /* an operator writes one child after another */
    HEAD_START_S = 10, /* it may have answered this long before the wait began */
};

/* Whether the finding says that a value has not arrived. */
static bool holds_up(const struct subject *subject, const struct finding *finding)
{
    const char *rule = subject->config->rules[finding->rule]->name;
    bool is_idle_edit =
        finding->child == NULL && finding->from != NULL && finding->severity == SEVERITY_LOW;

    return finding->result == FINDING_VIOLATION && !is_idle_edit &&
           text_matches_any(DOC_PATH("placement", "rollout", "settings", "children"), rule);
}

static char *drift_new(const struct judgement *judgement)
{
    ARRAY_EACH (finding, judgement->findings.items, judgement->findings.count) {
        if (holds_up(&judgement->subject, finding)) {
            AUTO_FREE char *title = finding_title(finding, &judgement->subject);

            return text_format("%s: %s", title, finding->problem);
        }
    }
    return NULL;
}

static char *awaited_of_workload_new(struct inquiry *inquiry, const json_object *workload)
{
    AUTO_JUDGEMENT struct judgement judgement = {0};

    inquiry_judge(inquiry, workload, &judgement);
    const struct kind *kind = judgement.subject.kind;
    AUTO_FREE char *title = subject_title(&judgement.subject);
    char *drift = drift_new(&judgement);
    int64_t wanted = workload_wanted_pods(kind, workload);

    if (drift != NULL || !kind_rolls(kind) ||
        (!workload_is_rolling(kind, workload) && workload_unavailable_pods(kind, workload) == 0 &&
         (!workload_may_have_old_pods(kind, workload) ||
          lineage_asks_for_partition(&judgement.subject)))) {
        return drift;
    }
    return text_format("%s: of %" PRId64 " pods, %" PRId64 " are new and %" PRId64 " ready", title,
                       wanted, workload_updated_pods(kind, workload),
                       wanted - workload_unavailable_pods(kind, workload));
}

static char *awaited_of_children_new(struct inquiry *inquiry, const struct family *family)
{
    char *awaited =
        family->fault != NULL ? text_format("its children, since %s", family->fault) : NULL;

    for (size_t i = 0; i < family->count && awaited == NULL; i++) {
        const struct child *child = &family->children[i];

        if (kind_is(child->kind, KIND_WORKLOAD)) {
            awaited = awaited_of_workload_new(inquiry, child->object);
        } else if (kind_is(child->kind, KIND_POD) && !pods_is_ready(child->object)) {
            awaited = text_format("pod %s to be ready", object_name(child->object));
        }
    }
    return awaited;
}

/* The last time that its operator wrote its status or a workload. */
static time_t last_answer(const struct family *family)
{
    time_t latest = 0;
    time_t written = 0;

    DOC_EACH_ITEM (entry, doc_at(family->subject->object, "metadata", "managedFields")) {
        if (text_equal(doc_string_at(entry.value, "subresource"), "status") &&
            clock_parse(doc_string_at(entry.value, "time"), &written) && written > latest) {
            latest = written;
        }
    }
    for (size_t i = 0; i < family->count; i++) {
        written = object_last_write(family->children[i].object, "f:spec");
        latest = written > latest ? written : latest;
    }
    return latest;
}

/* For an operator that does not say which generation it has seen. */
static struct arrival arrival_by_signs(struct inquiry *inquiry, const struct subject *owner,
                                       time_t waited_s)
{
    time_t answered = last_answer(owner->family);
    /* An edit that only removes a field leaves no time, so an old answer proves nothing. Nor does
     * one in the same second as the edit. */
    bool has_answered = answered > object_last_write(owner->object, "f:spec") &&
                        answered >= owner->now - waited_s - HEAD_START_S;
    bool has_begun = owner->family->count > 0 || !doc_is_empty(doc_at(owner->object, "status"));

    if (!has_begun || (!has_answered && waited_s < ARRIVAL_PATIENCE_S)) {
        return (struct arrival){.awaited = text_copy("a sign that its operator has seen the edit")};
    }
    inquiry->listings.is_narrow = false;
    AUTO_JSON json_object *operators = owners_operators_new(owner, owner->object);
    const json_object *down = owners_operator_down(operators);
    if (down != NULL) {
        return (struct arrival){.awaited =
                                    text_format("its operator %s, which %s", object_name(down),
                                                owners_operator_ailment(down))};
    }
    return (struct arrival){.is_by_silence = !has_answered};
}

static struct arrival arrival_of_owner(struct inquiry *inquiry, const json_object *owner,
                                       time_t waited_s)
{
    int64_t observed = object_observed_generation(owner);
    int64_t generation = doc_int_at(owner, "metadata", "generation");
    AUTO_FREE char *complaint = object_complaint_new(owner);
    AUTO_JUDGEMENT struct judgement judgement = {0};

    if (observed > 0 && observed < generation) {
        return (struct arrival){
            .awaited = text_format("its operator to see generation %" PRId64, generation)};
    }
    inquiry_judge(inquiry, owner, &judgement);
    char *awaited = drift_new(&judgement);
    awaited =
        awaited != NULL ? awaited : awaited_of_children_new(inquiry, family_of(&judgement.subject));
    if (awaited == NULL && complaint != NULL) {
        awaited = text_format("its operator, which says %s", complaint);
    } else if (awaited == NULL && waited_s < SETTLING_S) {
        awaited = text_copy("its children to settle");
    }
    return awaited != NULL || observed > 0
               ? (struct arrival){.awaited = awaited}
               : arrival_by_signs(inquiry, &judgement.subject, waited_s);
}

struct arrival arrival_of(struct inquiry *inquiry, const json_object *object, time_t waited_s)
{
    AUTO_JSON json_object *owner =
        object_is_custom(object) ? doc_share(object) : inquiry_owner_new(inquiry, object);

    return owner != NULL ? arrival_of_owner(inquiry, owner, waited_s)
                         : (struct arrival){.awaited = awaited_of_workload_new(inquiry, object)};
}
