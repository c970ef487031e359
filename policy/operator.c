#include "policy/operator.h"

static bool is_named(const struct profile *profile, const json_object *deployment)
{
    if (profile->operator_deployments.count == 0) {
        return false;
    }
    AUTO_FREE char *qualified =
        text_format("%s/%s", text_or(object_namespace(deployment), ""), object_name(deployment));

    return names_match(&profile->operator_deployments, object_name(deployment)) ||
           names_match(&profile->operator_deployments, qualified);
}

/* The name of the ClusterServiceVersion that installed it, or NULL. */
static const char *olm_owner(const json_object *deployment)
{
    DOC_EACH_ITEM (reference, doc_at(deployment, "metadata", "ownerReferences")) {
        if (text_equal(doc_string_at(reference.value, "kind"), "ClusterServiceVersion")) {
            return doc_string_at(reference.value, "name");
        }
    }
    return object_label(deployment, "olm.owner");
}

bool operator_is(const void *config, const json_object *deployment)
{
    const struct config *known = config;

    for (size_t i = 0; i < known->profile_count; i++) {
        if (is_named(&known->profiles[i], deployment)) {
            return true;
        }
    }
    return olm_owner(deployment) != NULL;
}

struct lookup_key operator_list_key(const struct config *config)
{
    return (struct lookup_key){
        .group = "apps",
        .version = "v1",
        .kind = "Deployment",
        .accepts = operator_is,
        .filter = config,
        .shape = fields_of_audit(config->fields, kind_find("apps", "Deployment")),
        .topic = LOOKUP_OPERATORS,
    };
}

json_object *operator_images_new(const struct profile *profile, const json_object *deployment)
{
    json_object *images = doc_array_new();

    for (struct container each = {.pod = object_pod_spec(deployment)}; container_next(&each);) {
        DOC_EACH_ITEM (variable, doc_at(each.value, "env")) {
            const char *name = doc_string_at(variable.value, "name");
            bool names_image = text_starts_with(name, "RELATED_IMAGE_") ||
                               text_equal(name, "OPERAND_IMAGE") ||
                               (profile != NULL && names_match(&profile->image_variables, name));

            if (names_image && !text_is_empty(doc_string_at(variable.value, "value"))) {
                doc_append(images, doc_share(variable.value));
            }
        }
    }
    return images;
}

bool operator_serves(const struct subject *subject, const struct owner *owner,
                     const json_object *deployment)
{
    static const struct shape owned_kinds[] = {{"owned", NULL}, {0}};
    static const struct shape spec[] = {{"customresourcedefinitions", owned_kinds}, {0}};
    static const struct shape shape[] = {{"metadata", NULL}, {"spec", spec}, {0}};
    struct lookup_key key = {
        .group = OLM_GROUP,
        .kind = "ClusterServiceVersion",
        .namespace = object_namespace(deployment),
        .name = olm_owner(deployment),
        .shape = shape,
    };
    AUTO_JSON json_object *version = NULL;
    struct error ignored;

    if (owner->profile != NULL && owner->profile->operator_deployments.count > 0) {
        return is_named(owner->profile, deployment);
    }
    if (key.name == NULL) {
        return false;
    }
    if (lookup_get(subject->lookup, &key, &version, &ignored) != LOOKUP_FOUND) {
        return text_equal(key.namespace, subject->namespace);
    }
    AUTO_FREE char *crd_name =
        text_format("*.%s", api_version_split(doc_string_at(owner->reference, "apiVersion")).group);
    DOC_EACH_ITEM (crd, doc_at(version, "spec", "customresourcedefinitions", "owned")) {
        if (doc_equal(doc_at(crd.value, "kind"), doc_at(owner->reference, "kind")) &&
            text_matches(crd_name, doc_string_at(crd.value, "name"))) {
            return true;
        }
    }
    return false;
}
