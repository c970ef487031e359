#include "controller/repair/nudge.h"

#include "base/clock.h"
#include "policy/owner.h"
#include "policy/rules/rbac/managed.h"

static bool has_same_operator(const void *filter, const json_object *workload)
{
    const struct subject *role = filter;
    const struct profile *profile = managed_profile(role->config, role->object);
    AUTO_OWNER struct owner owner = owner_identify(role, workload);

    if (object_is_terminating(workload) ||
        config_bars_repair(role->config, object_namespace(workload))) {
        return false;
    }
    /* With several custom resources, only the role's own would write it again. */
    if (!doc_is_empty(doc_at(role->object, "metadata", "ownerReferences"))) {
        return owner.reference != NULL && managed_has_owner(role->object, owner.reference);
    }
    if (profile != NULL && owner.reference != NULL &&
        profile_has_owner(profile,
                          api_version_split(doc_string_at(owner.reference, "apiVersion")).group,
                          doc_string_at(owner.reference, "kind"))) {
        return true;
    }
    return (profile != NULL && profile->rbac_labels.keys.count > 0 &&
            profile_selects_rbac(profile, workload)) ||
           (managed_label_is_mark(role->config, role->object, MANAGED_BY_LABEL) &&
            text_equal(object_label(role->object, MANAGED_BY_LABEL),
                       object_label(workload, MANAGED_BY_LABEL)));
}

json_object *nudge_find_workload(const struct inspection *inspection)
{
    const struct subject *subject = &inspection->subject;
    struct error ignored;

    if (subject->kind->family != FAMILY_RBAC) {
        return doc_share(subject->object);
    }
    for (const struct kind *kind = known_kinds; kind->name != NULL; kind++) {
        struct lookup_key key = {.group = kind->group,
                                 .kind = kind->name,
                                 .accepts = has_same_operator,
                                 .filter = subject};
        AUTO_JSON json_object *workloads = NULL;

        if (kind->family != FAMILY_RBAC &&
            cache_get(inspection->context->cache, &key, &workloads, &ignored) == LOOKUP_FOUND &&
            !doc_is_empty(workloads)) {
            return doc_share(doc_item(workloads, 0));
        }
    }
    return NULL;
}

enum kube_status nudge_send(struct kube_client *client, const json_object *workload,
                            struct error *err)
{
    struct kube_ref ref = {"apps", "v1", doc_string_at(workload, "kind"),
                           object_namespace(workload), object_name(workload)};
    int64_t deadline_ms = clock_now_ms() + REQUEST_TIMEOUT_MS;
    AUTO_JSON json_object *live = NULL;
    AUTO_JSON json_object *patch = doc_object_new();
    json_object *metadata = doc_ensure_object(patch, "metadata");
    enum kube_status status =
        kube_get(client, &ref, SHAPE({"metadata", SHAPE({"resourceVersion", NULL})}), deadline_ms,
                 &live, err);
    const char *version = doc_string_at(live, "metadata", "resourceVersion");
    /* The version too, so that two nudges in one second differ. */
    AUTO_FREE char *value =
        text_format("%s %s", clock_format(time(NULL)).text, text_or(version, ""));

    doc_set_string(metadata, "resourceVersion", version);
    doc_set_string(doc_ensure_object(metadata, "annotations"), "holdfast.dev/nudged", value);
    return status == KUBE_OK
               ? kube_patch(client, &ref, KUBE_PATCH_MERGE, patch, deadline_ms, NULL, err)
               : status;
}
