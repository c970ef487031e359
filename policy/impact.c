#include "policy/impact.h"

#include <inttypes.h>

#include "base/json/pointer.h"
#include "policy/pods.h"

enum {
    MOST_DESCRIBED = 10
};

static const json_object *patch_of(const struct finding *finding)
{
    return finding->impact_patch != NULL ? finding->impact_patch : finding->patch;
}

bool impact_applies(const struct config *config, const struct finding *finding)
{
    return patch_of(finding) != NULL && config->rules[finding->rule]->lacking_nodes != NULL;
}

bool impact_decides(const struct config *config, const struct finding *finding)
{
    return impact_applies(config, finding) && !finding->is_weighed &&
           finding->severity == SEVERITY_MEDIUM;
}

enum severity impact_severity(const json_object *impact)
{
    return impact == NULL ? SEVERITY_MEDIUM : doc_is_empty(impact) ? SEVERITY_LOW : SEVERITY_HIGH;
}

static void add_name(json_object *impact, const char *group_name, const char *name)
{
    json_object *group = doc_ensure_object(impact, group_name);

    doc_set_int(group, "count", doc_int_at(group, "count") + 1);
    if (doc_count(doc_at(group, "names")) < IMPACT_MOST_LISTED) {
        doc_append(doc_ensure_array(group, "names"), doc_printable_new(name));
    }
}

/* Where a pod stands among others, or would rather be, is not worked out. */
static bool is_all_about_nodes(const json_object *now, const json_object *fixed)
{
    const char *preferred = "preferredDuringSchedulingIgnoredDuringExecution";

    return doc_equal(doc_at(now, "topologySpreadConstraints"),
                     doc_at(fixed, "topologySpreadConstraints")) &&
           doc_equal(doc_at(now, "affinity", "podAffinity"),
                     doc_at(fixed, "affinity", "podAffinity")) &&
           doc_equal(doc_at(now, "affinity", "podAntiAffinity"),
                     doc_at(fixed, "affinity", "podAntiAffinity")) &&
           doc_equal(doc_at(now, "affinity", "nodeAffinity", preferred),
                     doc_at(fixed, "affinity", "nodeAffinity", preferred));
}

static json_object *pods_impact_new(const struct subject *subject, const struct needs *fixed)
{
    struct nodes *nodes = subject_nodes(subject);
    AUTO_JSON json_object *impact = doc_object_new();
    AUTO_JSON json_object *pods = NULL;
    struct error ignored;

    if (!kind_rolls(subject->kind) ||
        pods_lookup(subject->lookup, subject->object, subject->namespace, AGE_RECENT, &pods,
                    &ignored) != LOOKUP_FOUND) {
        return NULL;
    }
    DOC_EACH_ITEM (pod, pods) {
        const char *node = doc_string_at(pod.value, "spec", "nodeName");

        if (node != NULL ? !nodes_admit(nodes, fixed, node) : pods_is_unschedulable(pod.value)) {
            add_name(impact, node != NULL ? "misplaced" : "unscheduled", object_name(pod.value));
        }
    }
    return !doc_is_empty(impact) || is_all_about_nodes(subject_pod(subject), fixed->spec)
               ? STEAL(impact)
               : NULL;
}

json_object *impact_fixed_new(const struct subject *subject, const struct findings *findings,
                              size_t rule)
{
    json_object *fixed = doc_object_new();
    struct error ignored;

    doc_set(fixed, "metadata", doc_copy(doc_at(subject->object, "metadata")));
    doc_set(fixed, "spec", doc_copy(doc_at(subject->object, "spec")));
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].rule == rule) {
            patch_apply(fixed, patch_of(&findings->items[i]), &ignored);
        }
    }
    return fixed;
}

static json_object *impact_new(const struct subject *subject, const struct findings *findings,
                               size_t rule)
{
    struct nodes *nodes = subject_nodes(subject);

    if (nodes == NULL || nodes_count(nodes) == 0) {
        return NULL;
    }
    AUTO_JSON json_object *fixed = impact_fixed_new(subject, findings, rule);
    AUTO_NEEDS struct needs now = subject_needs(subject, subject_pod(subject));
    AUTO_NEEDS struct needs then = subject_needs(subject, kind_pod(subject->kind, fixed));
    if (now.is_unknown || then.is_unknown) {
        return NULL;
    }
    return now.is_daemon ? nodes_compare_new(nodes, &now, &then, IMPACT_MOST_LISTED)
                         : pods_impact_new(subject, &then);
}

void impact_weigh(const struct subject *subject, struct findings *findings, rule_set rules)
{
    for (size_t i = 0; i < findings->count; i++) {
        struct finding *finding = &findings->items[i];

        if (finding->result == FINDING_ADVICE || (rules & RULE_BIT(finding->rule)) == 0 ||
            !impact_applies(subject->config, finding)) {
            continue;
        }
        rules &= ~RULE_BIT(finding->rule);
        finding->impact = impact_new(subject, findings, finding->rule);
        for (struct finding *other = finding; other < findings->items + findings->count; other++) {
            if (other->rule == finding->rule && impact_decides(subject->config, other)) {
                other->severity = impact_severity(finding->impact);
            }
        }
    }
}

const json_object *impact_of(const struct findings *findings, size_t rule)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].rule == rule && findings->items[i].impact != NULL) {
            return findings->items[i].impact;
        }
    }
    return NULL;
}

static void describe_group(const json_object *group, const char *heading, struct text *out)
{
    int64_t count = doc_int_at(group, "count");

    if (count == 0) {
        return;
    }
    text_printf(out, "%s%s:", out->size > 0 ? " " : "", heading);
    for (size_t i = 0; i < MOST_DESCRIBED && i < (size_t)count; i++) {
        text_printf(out, "%s %s", i > 0 ? "," : "",
                    doc_string(doc_item(doc_at(group, "names"), i)));
    }
    if (count > MOST_DESCRIBED) {
        text_printf(out, " and %" PRId64 " more", count - MOST_DESCRIBED);
    }
    text_append(out, ".");
}

void impact_describe(const json_object *impact, const struct rule *rule, struct text *out)
{
    describe_group(doc_at(impact, "lacking"), rule->lacking_nodes, out);
    describe_group(doc_at(impact, "surplus"), "Nodes that should not have one", out);
    describe_group(doc_at(impact, "misplaced"), "Pods on the wrong nodes", out);
    describe_group(doc_at(impact, "unscheduled"), "Pods that cannot be scheduled", out);
}
