#include "audit/report/impact.h"

#include <inttypes.h>

#include "base/json/pointer.h"
#include "model/object.h"
#include "model/scheduling.h"

enum {
    MOST_DESCRIBED = 10
};

bool impact_applies(const struct config *config, const struct finding *finding)
{
    return finding->patch != NULL && config->rules[finding->rule]->lacking_nodes != NULL;
}

static void count_node(json_object *impact, const char *group_name, const json_object *node)
{
    json_object *group = doc_ensure_object(impact, group_name);

    doc_set_int(group, "count", doc_int_at(group, "count") + 1);
    if (doc_count(doc_at(group, "names")) < IMPACT_MOST_LISTED) {
        doc_append(doc_ensure_array(group, "names"), doc_printable_new(object_name(node)));
    }
}

static bool runs_on(const json_object *pod_spec, const json_object *node)
{
    return scheduling_selects(pod_spec, node) && scheduling_tolerates(pod_spec, node);
}

json_object *impact_new(const json_object *daemon_set, const struct findings *findings, size_t rule,
                        const json_object *nodes)
{
    if (doc_is_empty(nodes)) {
        return NULL;
    }
    AUTO_JSON json_object *fixed = doc_object_new();
    AUTO_JSON json_object *impact = doc_object_new();
    struct error ignored;

    doc_set(fixed, "spec", doc_copy(doc_at(daemon_set, "spec")));
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].rule == rule) {
            patch_apply(fixed, findings->items[i].patch, &ignored);
        }
    }
    const json_object *present = object_pod_spec(daemon_set);
    const json_object *wanted = object_pod_spec(fixed);
    DOC_EACH_ITEM (node, nodes) {
        bool has = runs_on(present, node.value);

        if (has != runs_on(wanted, node.value)) {
            count_node(impact, has ? "surplus" : "lacking", node.value);
        }
    }
    return doc_is_empty(impact) ? NULL : STEAL(impact);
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
}
