#include "policy/rollout_mark.h"

#include "model/object.h"

json_object *rollout_mark_patch_new(const json_object *workload, const char *value)
{
    json_object *patch = doc_array_new();

    object_patch_annotation(workload, "/spec/template/metadata", ROLLOUT_MARK, value, patch);
    return patch;
}

const char *rollout_mark_dropped(const json_object *workload, const json_object *old)
{
    const json_object *template = doc_object_at(workload, "spec", "template");

    return template != NULL && object_annotation(template, ROLLOUT_MARK) == NULL
               ? object_annotation(doc_at(old, "spec", "template"), ROLLOUT_MARK)
               : NULL;
}

bool rollout_mark_aside_changes(const json_object *workload, const json_object *old)
{
    const json_object *template = doc_at(workload, "spec", "template");

    if (rollout_mark_dropped(workload, old) == NULL) {
        return !doc_equal(template, doc_at(old, "spec", "template"));
    }
    AUTO_JSON json_object *unmarked = doc_copy(doc_at(old, "spec", "template"));
    json_object_object_del(doc_at(unmarked, "metadata", "annotations"), ROLLOUT_MARK);
    return !doc_equal(template, unmarked);
}
