#include "policy/rules/rbac/baseline.h"

#include "policy/rules/rbac/authorship.h"
#include "policy/rules/rbac/leftover.h"
#include "policy/rules/rbac/managed.h"

/* Nobody holds a removed field, so managedFields cannot say who emptied `subjects`. */
static bool is_trusted(const json_object *object, const char *field, const json_object *baseline)
{
    if (doc_is_empty(doc_at(object, field)) && !authorship_is_held_by(object, field, "*")) {
        return doc_is_empty(doc_at(baseline, field));
    }
    /* Whoever adds an aggregationRule chooses what Kubernetes then writes into the rules. */
    return authorship_by_hand(object, field) == NULL &&
           !authorship_is_held_by(object, field, "clusterrole-aggregation-controller");
}

static void keep(json_object *map, const char *key, const json_object *value)
{
    if (doc_is_empty(value)) {
        json_object_object_del(map, key);
    } else {
        doc_set(map, key, doc_share(value));
    }
}

static void keep_identity(json_object *baseline, const json_object *object)
{
    AUTO_JSON json_object *labels = doc_object_new();

    DOC_EACH_MEMBER (label, doc_at(object, "metadata", "labels")) {
        if (!authorship_label_by_hand(object, label.key)) {
            doc_set(labels, label.key, doc_share(label.value));
        }
    }
    keep(baseline, "labels", labels);
    keep(baseline, "ownerReferences", object_owners(object));
    keep(baseline, "breakGlass", doc_at(object, "metadata", "annotations", BREAK_GLASS_ANNOTATION));
    keep(baseline, "roleRef", doc_at(object, "roleRef"));
}

/* An object that is empty at first sight may have been emptied, and must not be kept so. */
static bool can_start_from(const json_object *object)
{
    bool aggregated = !doc_is_empty(doc_at(object, "aggregationRule"));
    bool has_content = false;

    for (const char *const *field = managed_fields; *field != NULL; field++) {
        if (!is_trusted(object, *field, NULL) && !(aggregated && text_equal(*field, "rules"))) {
            return false;
        }
        has_content |= !doc_is_empty(doc_at(object, *field));
    }
    return has_content;
}

json_object *baseline_observe(const struct subject *subject, json_object *memory)
{
    const json_object *object = subject->object;
    AUTO_FREE char *manager =
        kind_is(subject->kind, KIND_RBAC) ? managed_by(subject->config, object) : NULL;
    const json_object *before = doc_at(memory, BASELINE_KEY);

    if (manager == NULL || object_is_terminating(object)) {
        json_object_object_del(memory, BASELINE_KEY);
        return NULL;
    }
    if (before == NULL && !can_start_from(object)) {
        return NULL;
    }
    json_object *baseline = doc_ensure_object(memory, BASELINE_KEY);
    for (const char *const *field = managed_fields; *field != NULL; field++) {
        if (is_trusted(object, *field, baseline)) {
            keep(baseline, *field, doc_at(object, *field));
        }
    }
    if (doc_at(baseline, "aggregationRule") != NULL) {
        keep(baseline, "rules", NULL);
    }
    keep_identity(baseline, object);
    return doc_share(baseline);
}

json_object *baseline_object_new(const struct kind *kind, const struct object_key *key,
                                 const json_object *memory)
{
    const json_object *baseline = doc_at(memory, BASELINE_KEY);

    if (baseline == NULL) {
        return NULL;
    }
    json_object *object = kind_object_new(kind, key->namespace, key->name);

    DOC_EACH_MEMBER (member, baseline) {
        bool in_metadata =
            text_equal(member.key, "labels") || text_equal(member.key, "ownerReferences");

        if (text_equal(member.key, "breakGlass")) {
            doc_set(doc_ensure_object(doc_at(object, "metadata"), "annotations"),
                    BREAK_GLASS_ANNOTATION, doc_share(member.value));
        } else {
            doc_set(in_metadata ? doc_at(object, "metadata") : object, member.key,
                    doc_share(member.value));
        }
    }
    return object;
}

static bool is_living(const void *filter, const json_object *object)
{
    (void)filter;
    return !object_is_terminating(object);
}

/* An operator removes its roles when its last custom resource goes, and itself stays. */
static enum lookup_status find_any_owner(const struct subject *subject,
                                         const struct profile *profile, struct error *why)
{
    struct list_query query = {
        {profile->owner_group, .kind = profile->owner_kind}, .accepts = is_living, .most = 1};
    AUTO_JSON json_object *owners = NULL;
    enum lookup_status status = lookup_list(subject->lookup, &query, &owners, why);

    return status == LOOKUP_FOUND && doc_is_empty(owners) ? LOOKUP_ABSENT : status;
}

void baseline_check_deleted(const struct subject *subject, struct findings *out)
{
    const struct profile *profile = managed_profile(subject->config, subject->object);
    AUTO_FREE char *manager = managed_by(subject->config, subject->object);
    bool owned = !doc_is_empty(object_owners(subject->object));
    struct error why;

    /* Operators delete roles of their own too, so it takes a profile, or an owner and a user who
     * asked for repair, to call a deletion drift. */
    if (manager == NULL || (profile == NULL && !(owned && subject->settings.repair))) {
        return;
    }
    enum lookup_status wanted = leftover_find_manager(subject, subject->object, &why);
    if (wanted == LOOKUP_FOUND && profile != NULL && profile->owner_group != NULL) {
        wanted = find_any_owner(subject, profile, &why);
    }
    if (wanted == LOOKUP_FOUND) {
        struct finding *finding =
            findings_add(out, subject, FINDING_VIOLATION, "",
                         "it was deleted, but %s still seems to want it", manager);

        finding_set_remedy(finding, "restart that operator, so that it writes the object again");
        finding->severity = SEVERITY_HIGH;
        finding->patch = doc_array_new();
    } else if (wanted == LOOKUP_UNKNOWN) {
        findings_add(out, subject, FINDING_UNKNOWN, "", "it was deleted, and %s", why.message);
    }
}
