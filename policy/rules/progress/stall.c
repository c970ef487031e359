#include "policy/rules/progress/stall.h"

#include <inttypes.h>

#include "base/clock.h"
#include "model/workload.h"
#include "policy/config/config.h"
#include "policy/links/lineage.h"
#include "policy/pods.h"

enum {
    RECHECK_S = 300 /* pods are not watched */
};

static time_t later_of(time_t time, const json_object *stamp)
{
    time_t other = 0;

    return clock_parse(doc_string(stamp), &other) && other > time ? other : time;
}

/* By its labels. A Deployment's pods have none that tells. */
static bool is_known_to_be_old(const struct subject *subject, const json_object *pod)
{
    const char *revision = workload_revision(subject->kind, subject->object);
    const char *own =
        object_label(pod, kind_is(subject->kind, KIND_PER_NODE) ? "pod-template-generation"
                                                                : "controller-revision-hash");

    return own != NULL && revision != NULL && !text_equal(own, revision);
}

/* A pod that keeps crashing turns ready now and then, so only a new one counts. */
static time_t last_step(const struct subject *subject, time_t written, const json_object *pods)
{
    const json_object *progressing = object_condition(subject->object, "Progressing");

    if (text_equal(doc_string_at(progressing, "reason"), "ProgressDeadlineExceeded")) {
        return written;
    }
    DOC_EACH_ITEM (pod, pods) {
        if (!is_known_to_be_old(subject, pod.value)) {
            written = later_of(written, doc_at(pod.value, "metadata", "creationTimestamp"));
        }
    }
    return written;
}

static const json_object *find_ailing(const json_object *pods, time_t now)
{
    DOC_EACH_ITEM (pod, pods) {
        if (pods_ailment(pod.value, now) != NULL) {
            return pod.value;
        }
    }
    return NULL;
}

static void report(const struct subject *subject, const json_object *pods, time_t since,
                   struct findings *out)
{
    const struct kind *kind = subject->kind;
    const char *hold = workload_hold(kind, subject->object);
    const json_object *ailing = find_ailing(pods, subject->now);
    bool is_paused = doc_true_at(subject->object, "spec", "paused");
    AUTO_TEXT struct text cause = {0};

    if (hold != NULL) {
        text_printf(&cause, "; %s", hold);
    }
    if (ailing != NULL) {
        text_printf(&cause, "; pod %s is %s", object_name(ailing),
                    pods_ailment(ailing, subject->now));
    }
    struct finding *finding =
        findings_add(out, subject, FINDING_VIOLATION, TEMPLATE_PATH,
                     "its rollout has stalled: %" PRId64
                     " of its %zu pods run an old template, and none has been replaced since %s%s",
                     (int64_t)doc_count(pods) - workload_updated_pods(kind, subject->object),
                     doc_count(pods), clock_format(since).text, text_string(&cause));

    if (is_paused) {
        finding_set_remedy(finding, "run kubectl rollout resume");
    } else if (ailing != NULL && is_known_to_be_old(subject, ailing)) {
        /* A StatefulSet waits for it to be ready before it replaces it. */
        finding_set_remedy(finding, "delete pod %s, so that it is made from the new template",
                           object_name(ailing));
    } else if (ailing != NULL) {
        finding_set_remedy(finding, "look at the Events and logs of pod %s", object_name(ailing));
    } else {
        finding_set_remedy(finding, hold != NULL ? ASK_THE_OPERATOR : "look at its Events");
    }
    /* An operator that holds a rollout may be waiting for its user, or for a window. */
    finding->severity = ailing != NULL               ? SEVERITY_HIGH
                        : hold != NULL && !is_paused ? SEVERITY_LOW
                                                     : SEVERITY_MEDIUM;
    finding->wanted = doc_share(doc_at(subject->object, "metadata", "generation"));
}

void stall_check(const struct subject *subject, struct findings *out)
{
    AUTO_OWNER struct owner owner = owner_identify(subject);
    int64_t updated = workload_updated_pods(subject->kind, subject->object);
    time_t timeout_s = subject->config->rollout_timeout_ms / 1000;
    time_t since = object_last_write(subject->object, "f:spec");
    AUTO_JSON json_object *pods = NULL;

    if ((owner.state == OWNER_NONE && subject->guessed_owner == NULL) ||
        !kind_rolls(subject->kind) || doc_is_empty(doc_at(subject->object, "status")) ||
        !workload_may_have_old_pods(subject->kind, subject->object)) {
        return;
    }
    if (subject->now >= since + timeout_s) {
        pods_lookup(subject->lookup, subject->object, subject->namespace, AGE_RECENT, &pods,
                    &(struct error){0});
        since = last_step(subject, since, pods);
    }
    if (subject->now < since + timeout_s) {
        findings_recheck_at(out, since + timeout_s);
    } else if (since != 0 && (int64_t)doc_count(pods) > updated &&
               (workload_is_rolling(subject->kind, subject->object) ||
                !lineage_asks_for_partition(subject))) {
        report(subject, pods, since, out);
        findings_recheck_at(out, subject->now + RECHECK_S);
    }
}
