#include "policy/rules/toleration/applier.h"

#include "base/json/pointer.h"
#include "base/json/skim.h"
#include "policy/field_managers.h"
#include "policy/rules/toleration/note.h"

static const struct applier appliers[] = {
    {"argocd-*", .name = "Argo CD"},
    {"fleetagent", .name = "Fleet"},
    /* kubernetes_manifest. It also lays a list that the manifest gains over the stored one, item by
     * item, so that parts of an addition would end up in the user's own. */
    {"Terraform", "Terraform", .compares_unlisted = true, .fails = true},
    {"HashiCorp", "Terraform", .compares_unlisted = true}, /* kubernetes_daemon_set_v1 */
};

const struct applier *applier_of(const json_object *workload)
{
    DOC_EACH_ITEM (entry, doc_at(workload, "metadata", "managedFields")) {
        for (size_t i = 0; i < ARRAY_LEN(appliers); i++) {
            if (text_matches(appliers[i].manager,
                             text_or(doc_string_at(entry.value, "manager"), ""))) {
                return &appliers[i];
            }
        }
    }
    /* Argo CD can be told to write under another name. */
    return object_annotation(workload, "argocd.argoproj.io/tracking-id") != NULL ? appliers : NULL;
}

static json_object *manifest_new(const json_object *workload)
{
    return skim_tree_new(object_annotation(workload, LAST_APPLIED_ANNOTATION));
}

bool applier_names(const json_object *workload, const char *field_pointer)
{
    AUTO_JSON json_object *manifest = manifest_new(workload);
    AUTO_TEXT struct text key = {0};
    json_object *value = manifest;
    bool is_named = manifest != NULL;

    /* A null on the way speaks of all that is under it. */
    for (const char *rest = field_pointer;
         is_named && value != NULL && pointer_next(&rest, &key);) {
        is_named = json_object_object_get_ex(value, key.data, &value);
    }
    return is_named || field_managers_hold(workload, field_pointer, NULL, "Apply");
}

/* These put a list back as the manifest has it, so they carry along only one that it lacks. */
static bool patches_three_ways(const char *manager)
{
    return text_equal(manager, "kubectl-client-side-apply") || text_starts_with(manager, "helm") ||
           text_starts_with(manager, "terraform-provider-helm") ||
           text_starts_with(manager, "argocd-") || text_equal(manager, "fleetagent");
}

bool applier_lists(const struct subject *subject, const char *path, bool has_own)
{
    struct kind_path field = kind_path(subject->kind, path);
    const char *manager = subject->writer != NULL ? subject->writer->field_manager : NULL;

    /* Operators edit what they have read, under any name, and overwrite annotations as they do. */
    if (subject_has_owners(subject)) {
        return false;
    }
    if (object_annotation(subject->object, ADDED_TOLERATIONS_ANNOTATION) == NULL ||
        (manager != NULL && field_managers_hold(subject->object, field.text, manager, "Apply"))) {
        return true;
    }
    if (!patches_three_ways(manager)) {
        return false;
    }
    AUTO_JSON json_object *manifest = has_own ? NULL : manifest_new(subject->object);
    return has_own || !doc_is_empty(pointer_get(manifest, field.text));
}

/* That is their one command which sets the list under their bare name, and not by an apply. */
bool applier_rolled_back(const struct kind *kind, const json_object *workload)
{
    return field_managers_hold(workload, kind_path(kind, TOLERATIONS_PATH).text, "kubectl",
                               "Update") ||
           field_managers_hold(workload, kind_path(kind, TOLERATIONS_PATH).text, "oc", "Update");
}
