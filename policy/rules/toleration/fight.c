#include "policy/rules/toleration/fight.h"

#include "base/clock.h"
#include "model/workload.h"
#include "policy/owner.h"
#include "policy/pods.h"
#include "policy/rules/toleration/ledger.h"
#include "policy/rules/toleration/undo.h"

enum {
    REPLACEMENTS = 3,
    FEW_PODS = 2, /* so few may be replaced together by chance, or by hand */
    REPLACEMENTS_OF_FEW = 6,
    WITHIN_S = 15 * 60,
    MOST_PODS = 20,
    MANY_PODS = 5, /* so many new nodes, and no old one, are no chance */
};

/* `seen` has the newest pod of the last look, and one node that had a pod then. */
static void compare_pods(const json_object *pods, time_t now, json_object *seen)
{
    time_t before = doc_int_at(seen, "newest");
    time_t newest = before;
    bool all_newer = before != 0;
    bool same_node = false;
    bool any_failed = false;

    DOC_EACH_ITEM (pod, pods) {
        time_t created = 0;

        clock_parse(doc_string_at(pod.value, "metadata", "creationTimestamp"), &created);
        all_newer &= created > before;
        newest = created > newest ? created : newest;
        same_node |= text_equal(pods_node_name(pod.value), doc_string_at(seen, "node"));
        any_failed |= pods_has_failed(pod.value);
    }
    /* The DaemonSet controller replaces such a pod, and did so unseen with those before it. */
    if (any_failed) {
        json_object_object_del(seen, "times");
        json_object_object_del(seen, "newest");
        return;
    }
    if (all_newer && (same_node || doc_count(pods) >= MANY_PODS)) {
        json_object *times = doc_ensure_array(seen, "times");

        doc_append(times, memory_check(json_object_new_int64(now)));
        json_object_array_del_idx(times, 0, doc_count(times) > REPLACEMENTS_OF_FEW);
    }
    doc_set_int(seen, "newest", newest);
    doc_set_string(seen, "node", same_node ? NULL : pods_node_name(doc_item(pods, 0)));
}

static bool could_be_fought_over(const struct subject *subject)
{
    if (object_annotation(subject->object, ADDED_TOLERATIONS_ANNOTATION) == NULL ||
        undo_is_asked(subject) || ledger_is_too_long(subject)) {
        return false;
    }
    AUTO_OWNER struct owner owner = owner_identify(subject);
    AUTO_LEDGER struct ledger ledger = ledger_of(subject, NULL);
    return owner.state == OWNER_NAMED && !doc_is_empty(ledger.kept.tolerations);
}

json_object *fight_observe(const struct subject *subject, json_object *memory)
{
    const char *revision =
        could_be_fought_over(subject) ? workload_revision(subject->kind, subject->object) : NULL;
    int64_t unavailable = workload_unavailable_pods(subject->kind, subject->object);

    if (revision == NULL || !text_equal(revision, doc_string_at(memory, FIGHT_KEY, "revision"))) {
        json_object_object_del(memory, FIGHT_KEY);
    }
    /* A healthy DaemonSet costs no request. */
    if (revision != NULL && unavailable > 0 &&
        2 * unavailable >= workload_wanted_pods(subject->kind, subject->object)) {
        AUTO_JSON json_object *pods = NULL;
        struct error ignored;

        pods_lookup_with_failed(subject->lookup, subject->object, subject->namespace, MOST_PODS,
                                &pods, &ignored);
        if (!doc_is_empty(pods)) {
            doc_set_string(doc_ensure_object(memory, FIGHT_KEY), "revision", revision);
            compare_pods(pods, subject->now, doc_at(memory, FIGHT_KEY));
        }
    }
    return doc_share(doc_at(memory, FIGHT_KEY, "times"));
}

void fight_check(const struct subject *subject, struct findings *out)
{
    bool few = workload_wanted_pods(subject->kind, subject->object) <= FEW_PODS;
    size_t needed = few ? REPLACEMENTS_OF_FEW : REPLACEMENTS;
    const json_object *times = doc_at(subject->observed, FIGHT_KEY);
    size_t count = doc_count(times);

    if (count < needed) {
        return;
    }
    time_t ends_at = doc_int(doc_item(times, count - needed)) + WITHIN_S;
    if (subject->now >= ends_at) {
        return;
    }
    struct finding *finding = findings_add(
        out, subject, FINDING_VIOLATION, ADDED_TOLERATIONS_PATH,
        "its pods were all replaced %zu times within 15 minutes, with no change of its template, "
        "so %s them over the tolerations that Holdfast adds",
        needed, few ? "its operator may be deleting" : "its operator seems to delete");
    finding_set_remedy(
        finding,
        "end that with this entry in the config's overrides: {match: {namespaces: [\"%s\"], "
        "kinds: [%s], names: [\"%s\"]}, rules: {toleration: {mode: ignore}}, reason: Its operator "
        "wants no other tolerations}",
        subject->namespace, subject->kind->name, object_name(subject->object));
    finding->severity = few ? SEVERITY_MEDIUM : SEVERITY_HIGH;
    findings_recheck_at(out, ends_at);
}
