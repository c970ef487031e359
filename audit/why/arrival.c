#include "audit/why/arrival.h"

#include <inttypes.h>

#include "base/clock.h"
#include "model/workload.h"
#include "policy/owners_operator.h"
#include "policy/pods.h"

enum {
    SETTLING_S = 2 /* an operator writes one child after another */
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
    for (size_t i = 0; i < judgement->findings.count; i++) {
        const struct finding *finding = &judgement->findings.items[i];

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
        (!workload_is_rolling(kind, workload) && !workload_may_have_old_pods(kind, workload) &&
         workload_unavailable_pods(kind, workload) == 0)) {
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

struct arrival arrival_of(struct inquiry *inquiry, const json_object *object, time_t waited_s)
{
    if (!object_is_custom(object)) {
        return (struct arrival){.awaited = awaited_of_workload_new(inquiry, object)};
    }
    int64_t observed = object_observed_generation(object);
    int64_t generation = doc_int_at(object, "metadata", "generation");
    if (observed < generation && doc_int_at(object, "status", "observedGeneration") > 0) {
        return (struct arrival){
            .awaited = text_format("its operator to see generation %" PRId64, generation)};
    }
    AUTO_JUDGEMENT struct judgement judgement = {0};
    inquiry_judge(inquiry, object, &judgement);
    const struct family *family = family_of(&judgement.subject);
    char *awaited = drift_new(&judgement);
    awaited = awaited != NULL ? awaited : awaited_of_children_new(inquiry, family);
    if (awaited != NULL || (observed >= generation && waited_s >= SETTLING_S)) {
        return (struct arrival){.awaited = awaited};
    }
    /* A write in the same second as the edit may have come before it. */
    time_t edited = object_last_write(object, "f:spec");
    bool has_answered = observed >= generation || (edited != 0 && last_answer(family) > edited);
    if (has_answered) {
        return (struct arrival){
            .awaited = waited_s < SETTLING_S ? text_copy("its children to settle") : NULL};
    }
    bool is_quiet = waited_s >= ARRIVAL_PATIENCE_S ||
                    (edited != 0 && judgement.subject.now - edited >= ARRIVAL_PATIENCE_S &&
                     waited_s >= SETTLING_S);
    if (!is_quiet || (family->count == 0 && doc_is_empty(doc_at(object, "status")))) {
        return (struct arrival){.awaited = text_copy("a sign that its operator has seen the edit")};
    }
    inquiry->listings.is_narrow = false;
    AUTO_JSON json_object *operators = owners_operators_new(&judgement.subject, object);
    const json_object *down = owners_operator_down(operators);
    return (struct arrival){down != NULL
                                ? text_format("its operator %s, which %s", object_name(down),
                                              owners_operator_ailment(down))
                                : NULL,
                            down == NULL};
}
