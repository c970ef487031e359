#include "policy/rules/upgrade/operators.h"

#include <string.h>

#include "model/image.h"
#include "policy/index.h"
#include "policy/operator.h"
#include "policy/owners_operator.h"

static const struct object_key deployments = {"apps", "v1", .kind = "Deployment"};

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

json_object *operator_images_new(const struct profile *profile, bool any_variable,
                                 const json_object *deployment)
{
    json_object *images = doc_array_new();

    for (struct container each = {.pod = kind_pod(kind_of(deployment), deployment)};
         container_next(&each);) {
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

static char *term_new(const char *image)
{
    return text_format("names-image/%s", image_parse(image).repository);
}

void operators_add_terms(const struct config *config, const struct kind *kind,
                         const json_object *object, json_object *terms)
{
    AUTO_JSON json_object *images =
        key_is_of(&deployments, kind->group, kind->name) && operator_is(config, object)
            ? operator_images_new(NULL, true, object)
            : NULL;

    DOC_EACH_ITEM (image, images) {
        index_add(terms, term_new(doc_string_at(image.value, "value")));
    }
}

static bool serves(const struct subject *subject, const struct owner *owner,
                   const json_object *deployment)
{
    static const struct shape owned_kinds[] = {{"owned", NULL}, {0}};
    static const struct shape spec[] = {{"customresourcedefinitions", owned_kinds}, {0}};
    static const struct shape shape[] = {{"metadata", NULL}, {"spec", spec}, {0}};
    struct object_query query = {{OLM_GROUP, NULL, "ClusterServiceVersion",
                                  object_namespace(deployment), operator_olm_owner(deployment)},
                                 shape,
                                 .age = AGE_RECENT};

    if (owner->profile != NULL && owner->profile->operator_deployments.count > 0) {
        return operator_is_named_by(owner->profile, deployment);
    }
    if (query.key.name == NULL) {
        return false;
    }
    AUTO_JSON json_object *version = lookup_get_new(subject->lookup, &query);
    if (version == NULL) {
        return text_equal(query.key.namespace, subject->namespace);
    }
    AUTO_FREE char *crd_name = text_format("*.%s", object_api(owner->reference).group);
    DOC_EACH_ITEM (crd, doc_at(version, "spec", "customresourcedefinitions", "owned")) {
        if (doc_equal(doc_at(crd.value, "kind"), doc_at(owner->reference, "kind")) &&
            text_matches(crd_name, doc_string_at(crd.value, "name"))) {
            return true;
        }
    }
    return false;
}

bool operators_add_declared(const struct subject *subject, const struct owner *owner,
                            const char *image, json_object *operators, struct error *why)
{
    AUTO_FREE char *term = term_new(image);
    AUTO_JSON json_object *naming = NULL;
    enum lookup_status status =
        lookup_list(subject->lookup, &(struct list_query){deployments, .term = term}, &naming, why);

    DOC_EACH_ITEM (deployment, naming) {
        if (serves(subject, owner, deployment.value)) {
            owners_operator_add(subject, deployment.value, operators);
        }
    }
    return status != LOOKUP_UNKNOWN;
}
