/* A child is gone and has not come back, or stays after its owner stopped asking for it. */
#include "base/json/pointer.h"
#include "model/container.h"
#include "policy/config/link.h"
#include "policy/family/memory.h"
#include "policy/family/roster.h"
#include "policy/family/wording.h"
#include "policy/links/vocabulary.h"

/* As a ConfigMap is that a workload mounts. */
static bool is_referred_to(const struct family *family, const char *name)
{
    ARRAY_EACH (child, family->children, family->count) {
        for (size_t i = 0; i < child->leaves.count; i++) {
            if (text_equal(child->leaves.items[i].value, name) &&
                strcasestr(child->leaves.items[i].name, "name") != NULL &&
                strstr(child->leaves.items[i].place, "/spec/") != NULL) {
                return true;
            }
        }
    }
    return false;
}

static void report_missing(const struct subject *subject, const json_object *link,
                           struct findings *out)
{
    const char *kind = text_or(doc_string_at(link, "kind"), "");
    AUTO_FREE char *name =
        names_filled_new(doc_string_at(link, "name"), object_name(subject->object));
    AUTO_FREE char *path = text_format("/children/%s/%s", kind, name);
    bool serves = text_matches_any(
        DOC_PATH("Deployment", "StatefulSet", "DaemonSet", "Service", "Ingress"), kind);

    if (family_dismisses(subject, NULL, path)) {
        return;
    }
    struct finding *finding = findings_add(
        out, subject, FINDING_VIOLATION, path,
        "its %s %s is gone and has not come back, though its spec is as it was", kind, name);
    finding->severity =
        serves || is_referred_to(subject->family, name) ? SEVERITY_MEDIUM : SEVERITY_LOW;
    family_blame(finding, subject, NULL, path, BASIS_LEARNED);
}

struct left_behind {
    const struct child *child;
    const struct container *container; /* or NULL */
    const char *from;
    enum finding_basis basis;
};

static void report_left_behind(const struct subject *subject, struct left_behind left,
                               struct findings *out)
{
    const struct child *child = left.child;

    if (family_dismisses(subject, child, left.from) || wording_has_said(out, left.from, child) ||
        (child->kind->template != NULL && !child_has_pods(child)) ||
        family_waits_for_others(subject->family, child)) {
        return;
    }
    AUTO_FREE char *owner = subject_title(subject);
    AUTO_FREE char *path = left.container != NULL
                               ? container_path(child->kind, left.container, "name")
                               : text_copy("/metadata/name");
    struct finding *finding = findings_add(
        out, subject, FINDING_VIOLATION, path, "%s%s is still there, but %s %s %s (the link is %s)",
        left.container != NULL ? "its container " : "it",
        left.container != NULL ? left.container->name : "", owner,
        left.basis == BASIS_LEARNED ? "no longer asks for it in" : "has switched off", left.from,
        finding_basis_name(left.basis));

    /* What neither runs nor lets traffic in does little harm. */
    finding->severity = child->kind->template != NULL || kind_is(child->kind, KIND_ON_REQUEST) ||
                                text_equal(child->kind_name, "Service")
                            ? SEVERITY_MEDIUM
                            : SEVERITY_LOW;
    family_blame(finding, subject, child, left.from, left.basis);
}

static bool is_claimed_by_another(const struct family *family, const struct wishes *wishes,
                                  const struct child *child, const json_object *container)
{
    for (size_t i = 0; i < wishes->section_count; i++) {
        const struct section *section = wishes->sections[i];

        if (!section->is_off && vocabulary_is_switched_on(section->value) &&
            section_stands_for(family, wishes, section, child, container)) {
            return true;
        }
    }
    return false;
}

/* With no history, only a switch that is off says that something should be gone. */
static void check_switched_off(const struct subject *subject, const struct wishes *wishes,
                               const struct section *section, struct findings *out)
{
    const struct family *family = subject->family;

    ARRAY_EACH (child, family->children, family->count) {
        struct left_behind left = {child, NULL, section->pointer, BASIS_INFERRED};

        if (kind_is(child->kind, KIND_WORKLOAD | KIND_ON_REQUEST) &&
            section_stands_for(family, wishes, section, child, NULL) &&
            !is_claimed_by_another(family, wishes, child, NULL)) {
            report_left_behind(subject, left, out);
        }
        const json_object *pod =
            kind_is(child->kind, KIND_WORKLOAD) ? kind_pod(child->kind, child->object) : NULL;
        for (struct container each = {.pod = pod};
             doc_count(doc_at(pod, "containers")) > 1 && container_next(&each);) {
            if (container_keeps_running(&each) &&
                section_stands_for(family, wishes, section, child, each.value) &&
                !is_claimed_by_another(family, wishes, child, each.value)) {
                left.container = &each;
                report_left_behind(subject, left, out);
            }
        }
    }
}

static void check(const struct subject *subject, struct findings *out)
{
    struct family *family = family_of(subject);

    if (!family_is_comparable(family)) {
        return;
    }
    const struct wishes *wishes = family->count > 0 ? &comparison_of(family)->wishes : NULL;
    for (size_t i = 0; wishes != NULL && i < wishes->section_count; i++) {
        if (vocabulary_is_removed(wishes->sections[i]->value)) {
            check_switched_off(subject, wishes, wishes->sections[i], out);
        }
    }
    DOC_EACH_ITEM (link, doc_at(memory_of(subject), "links")) {
        const char *fault = doc_string_at(link.value, "fault");

        if (text_equal(fault, FAULT_MISSING)) {
            report_missing(subject, link.value, out);
        } else if (text_equal(fault, FAULT_LEFT_BEHIND)) {
            report_left_behind(subject,
                               (struct left_behind){history_find_child(family, link.value), NULL,
                                                    doc_string_at(link.value, "from"),
                                                    BASIS_LEARNED},
                               out);
        }
    }
}

static const struct rule_check checks[] = {
    {STAGE_AUDIT, KIND_OWNER, .run = check},
    {0},
};

const struct rule children_rule = {
    .name = "children",
    .purpose = "No child of an owner is missing, or left behind",
    .default_mode = MODE_WARN,
    .checks = checks,
};
