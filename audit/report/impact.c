#include "audit/report/impact.h"

#include <inttypes.h>

#include "base/json/pointer.h"
#include "model/object.h"

enum {
    MOST_DESCRIBED = 10
};

bool impact_applies(const struct config *config, const struct finding *finding)
{
    return finding->patch != NULL && config->rules[finding->rule]->lacking_nodes != NULL;
}

static void count_node(void *impact, const char *name, bool has_pod)
{
    json_object *group = doc_ensure_object(impact, has_pod ? "surplus" : "lacking");

    doc_set_int(group, "count", doc_int_at(group, "count") + 1);
    if (doc_count(doc_at(group, "names")) < IMPACT_MOST_LISTED) {
        doc_append(doc_ensure_array(group, "names"), doc_printable_new(name));
    }
}

json_object *impact_new(const struct subject *subject, const struct findings *findings, size_t rule)
{
    struct nodes *nodes = subject_nodes(subject);

    if (nodes == NULL) {
        return NULL;
    }
    AUTO_JSON json_object *fixed = doc_object_new();
    AUTO_JSON json_object *impact = doc_object_new();
    struct error ignored;

    doc_set(fixed, "metadata", doc_copy(doc_at(subject->object, "metadata")));
    doc_set(fixed, "spec", doc_copy(doc_at(subject->object, "spec")));
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].rule == rule) {
            patch_apply(fixed, findings->items[i].patch, &ignored);
        }
    }
    return nodes_compare(nodes, object_pod_spec(subject->object), object_pod_spec(fixed),
                         count_node, impact)
               ? STEAL(impact)
               : NULL;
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
