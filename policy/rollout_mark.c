#include "policy/rollout_mark.h"

#include "model/object.h"

json_object *rollout_mark_patch_new(const struct kind *kind, const json_object *workload,
                                    const char *value)
{
    json_object *patch = doc_array_new();

    object_patch_annotation(workload, kind_path(kind, TEMPLATE_PATH "/metadata").text, ROLLOUT_MARK,
                            value, patch);
    return patch;
}

const char *rollout_mark_dropped(const struct kind *kind, const json_object *workload,
                                 const json_object *old)
{
    const json_object *template = kind_template(kind, workload);

    return template != NULL && object_annotation(template, ROLLOUT_MARK) == NULL
               ? object_annotation(kind_template(kind, old), ROLLOUT_MARK)
               : NULL;
}

bool rollout_mark_aside_changes(const json_object *template, const json_object *old)
{
    if (object_annotation(template, ROLLOUT_MARK) != NULL ||
        object_annotation(old, ROLLOUT_MARK) == NULL) {
        return !doc_equal(template, old);
    }
    AUTO_JSON json_object *unmarked = doc_copy(old);
    json_object_object_del(doc_at(unmarked, "metadata", "annotations"), ROLLOUT_MARK);
    return !doc_equal(template, unmarked);
}
