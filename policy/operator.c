#include "policy/operator.h"

#include <string.h>

#include "base/words.h"
#include "model/image.h"
#include "policy/index.h"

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

/* "redis:7.2" does, and the address "redis:6379" does not. */
static bool looks_like_one_image(const char *value)
{
    const char *last_slash = strrchr(value, '/');
    const char *colon = strchr(text_or(last_slash, value), ':');

    return colon != NULL && strpbrk(value, " $,") == NULL &&
           (last_slash != NULL || colon[1 + strspn(colon + 1, "0123456789")] != '\0');
}

static void add_image(json_object *images, const char *name, const char *value, bool is_declared)
{
    if (!text_is_empty(value) && (is_declared || looks_like_one_image(value))) {
        json_object *image = doc_object_new();

        doc_set_string(image, "name", name);
        doc_set_string(image, "value", value);
        doc_set_bool(image, "declared", is_declared);
        doc_append(images, image);
    }
}

static void add_arguments(json_object *images, const json_object *arguments)
{
    DOC_EACH_ITEM (item, arguments) {
        const char *argument = text_or(doc_string(item.value), "");
        const char *equals = strrchr(argument, '=');
        const char *before =
            item.index > 0 ? doc_string(doc_item(arguments, item.index - 1)) : NULL;
        AUTO_FREE char *name =
            equals != NULL ? text_format("%.*s", (int)(equals - argument), argument)
                           : text_copy(text_starts_with(before, "-") ? before : "an argument");

        add_image(images, name, equals != NULL ? equals + 1 : argument, false);
    }
}

/* With `any_variable`, all that some profile might declare. */
static json_object *images_new(const struct profile *profile, bool any_variable,
                               const json_object *deployment)
{
    json_object *images = doc_array_new();

    for (struct container each = {.pod = object_pod_spec(deployment)}; container_next(&each);) {
        DOC_EACH_ITEM (variable, doc_at(each.value, "env")) {
            const char *name = text_or(doc_string_at(variable.value, "name"), "");

            add_image(images, name, doc_string_at(variable.value, "value"),
                      any_variable || text_starts_with(name, "RELATED_IMAGE_") ||
                          text_equal(name, "OPERAND_IMAGE") ||
                          (profile != NULL && names_match(&profile->image_variables, name)));
        }
        add_arguments(images, doc_at(each.value, "command"));
        add_arguments(images, doc_at(each.value, "args"));
    }
    return images;
}

json_object *operator_images_new(const struct profile *profile, const json_object *deployment)
{
    return images_new(profile, false, deployment);
}

static json_object *by_repository_new(const json_object *operators)
{
    json_object *by_repository = doc_object_new();

    DOC_EACH_ITEM (deployment, operators) {
        AUTO_JSON json_object *images = images_new(NULL, true, deployment.value);

        DOC_EACH_ITEM (image, images) {
            json_object *naming = doc_ensure_array(
                by_repository, image_parse(doc_string_at(image.value, "value")).repository);

            if (doc_is_empty(naming) ||
                doc_item(naming, doc_count(naming) - 1) != deployment.value) {
                doc_append(naming, doc_share(deployment.value));
            }
        }
    }
    return by_repository;
}

static void release_index(json_object *operators, void *index)
{
    (void)operators;
    json_object_put(index);
}

const json_object *operators_naming(json_object *operators, const char *image)
{
    if (operators == NULL) {
        return NULL;
    }
    if (json_object_get_userdata(operators) == NULL) {
        json_object_set_userdata(operators, by_repository_new(operators), release_index);
    }
    return doc_at(json_object_get_userdata(operators), image_parse(image).repository);
}

/* By name, since its status matters, and an index does not tell of that. */
static void add_holders(const struct subject *subject, const struct owner *owner,
                        struct service_account account, json_object *operators)
{
    AUTO_JSON json_object *workloads = index_workloads_of_account_new(subject->lookup, account);

    DOC_EACH_ITEM (workload, workloads) {
        struct lookup_key key = {"apps", "v1", "Deployment", account.namespace,
                                 .name = object_name(workload.value)};
        AUTO_FREE char *id = lookup_key_print(&key);
        json_object *deployment = NULL;
        struct error ignored;

        /* What an operator runs may write the status of its owner too. */
        if (kind_of(workload.value) == kind_find(key.group, key.kind) &&
            !doc_equal(doc_at(object_controller(workload.value), "kind"),
                       doc_at(owner->reference, "kind")) &&
            lookup_get(subject->lookup, &key, &deployment, &ignored) == LOOKUP_FOUND) {
            doc_set(operators, id, deployment);
        }
    }
}

json_object *operator_find_by_rights_new(const struct subject *subject, const struct owner *owner)
{
    struct api_version api = api_version_split(doc_string_at(owner->reference, "apiVersion"));
    AUTO_JSON json_object *roles = index_roles_writing_new(subject->lookup, api.group);
    json_object *operators = doc_object_new();

    DOC_EACH_ITEM (role, roles) {
        AUTO_JSON json_object *bindings =
            rbac_role_operates(role.value, api.group, doc_string_at(owner->reference, "kind"))
                ? index_bindings_of_role_new(subject->lookup, role.value)
                : NULL;

        DOC_EACH_ITEM (binding, bindings) {
            const char *scope = text_or(object_namespace(binding.value), subject->namespace);

            DOC_EACH_ITEM (each, text_equal(scope, subject->namespace)
                                     ? doc_at(binding.value, "subjects")
                                     : NULL) {
                struct service_account account = rbac_subject_account(each.value, scope);

                if (account.name != NULL) {
                    add_holders(subject, owner, account, operators);
                }
            }
        }
    }
    return operators;
}

bool operator_is_named_like_one(const char *name)
{
    struct words words = words_of(name);

    word_set title = words_among(&words, DOC_PATH("operator", "controllermanager"));
    word_set filler = words_among(&words, DOC_PATH("manager", "controller", "cluster", "role",
                                                   "clusterrole", "leader", "election", "system"));
    word_set rest = words_all(&words) & ~(title | filler | words_numbers(&words));

    /* No other word follows the title, as "grafana" does in a release that is named after one. */
    return title > rest;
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
        .topic = LOOKUP_OPERATED,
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
