/* An operator was upgraded, and a workload of its own kept the old image. */
#include <string.h>

#include "base/json/pointer.h"
#include "model/container.h"
#include "model/image.h"
#include "model/workload.h"
#include "policy/finding.h"
#include "policy/owners_operator.h"
#include "policy/rules/upgrade/operators.h"

/* What the owner's operators say of one image. */
struct opinion {
    bool excused;
    bool undecided;
    bool ambiguous; /* they name several versions of it */
    const json_object *deployment;
    json_object *variable;
};

static void opinion_done(struct opinion *opinion)
{
    json_object_put(opinion->variable);
}

/* A manifest in a file has no status, and stands for the state after its rollout. */
static bool has_rolled_out(const json_object *deployment)
{
    const struct kind *kind = kind_of(deployment);

    return doc_at(deployment, "metadata", "uid") == NULL ||
           (workload_wanted_pods(kind, deployment) > 0 && workload_hold(kind, deployment) == NULL &&
            workload_has_finished(kind, deployment, 0));
}

static bool runs_image(const json_object *deployment, const char *image)
{
    for (struct container each = {.pod = kind_pod(kind_of(deployment), deployment)};
         container_next(&each);) {
        if (image_relate(image, doc_string_at(each.value, "image")) == IMAGE_SAME) {
            return true;
        }
    }
    return false;
}

static void ask(const struct owner *owner, const json_object *deployment, const char *image,
                struct opinion *opinion)
{
    AUTO_JSON json_object *variables = operator_images_new(owner->profile, false, deployment);

    DOC_EACH_ITEM (variable, variables) {
        const char *wanted = doc_string_at(variable.value, "value");
        enum image_relation relation = image_relate(image, wanted);

        if (relation == IMAGE_UNRELATED) {
            continue;
        }
        /* Some operators hand their own image on, and read the variable only as a fallback. */
        opinion->excused |=
            relation == IMAGE_SAME || !has_rolled_out(deployment) || runs_image(deployment, image);
        opinion->undecided |= relation == IMAGE_UNDECIDED;
        opinion->ambiguous |= opinion->variable != NULL &&
                              !text_equal(wanted, doc_string_at(opinion->variable, "value"));
        if (opinion->variable == NULL) {
            opinion->variable = doc_share(variable.value);
            opinion->deployment = deployment;
        }
    }
}

/* As "v8.0.3-ubi" and "ubi9-8.0" are of "8.0". */
static bool is_release_of(const char *tag, const char *version)
{
    const char *dash = strchr(tag, '-');

    tag += tag[0] == 'v';
    version += version[0] == 'v';
    return (text_starts_with(tag, version) && strchr(".-_", tag[strlen(version)]) != NULL) ||
           (dash != NULL && is_release_of(dash + 1, version));
}

/* Operators let a custom resource pin the image: whole, by its tag or digest, or by a key such as
 * "postgresVersion" at any depth. */
static bool pins(const char *key, const json_object *value, const char *image,
                 const struct image *parts)
{
    const char *text = doc_string(value);
    bool is_version = text_equal(key, "version") || text_ends_with(key, "Version");
    bool is_pinned = is_version && parts->tag[0] != '\0' &&
                     is_release_of(parts->tag, text_or(text, doc_print(value)));

    if (!text_is_empty(text)) {
        return is_pinned || text_equal(text, image) || text_equal(text, parts->digest) ||
               text_equal(text, parts->tag) ||
               (parts->tag[0] == 'v' && text_equal(text, parts->tag + 1)) ||
               (strchr(text, '.') != NULL && is_release_of(parts->tag, text));
    }
    DOC_EACH_MEMBER (member, value) {
        is_pinned = is_pinned || pins(member.key, member.value, image, parts);
    }
    DOC_EACH_ITEM (item, value) {
        is_pinned = is_pinned || pins("", item.value, image, parts);
    }
    return is_pinned;
}

static bool is_pinned_by(const json_object *spec, const char *image)
{
    const json_object *version = doc_at(spec, "version");
    struct image parts = image_parse(image);

    /* Nothing tells which version a digest is. */
    return (parts.tag[0] == '\0' && version != NULL && !text_equal(doc_print(version), "\"\"")) ||
           pins("", spec, image, &parts);
}

static void report(const struct subject *subject, const struct owner *owner,
                   const struct container *container, const struct opinion *opinion,
                   struct findings *out)
{
    const json_object *found = doc_at(container->value, "image");
    const json_object *wanted = doc_at(opinion->variable, "value");
    const char *doubt = opinion->undecided ? "a digest cannot be compared with a tag" : owner->why;
    AUTO_FREE char *path = container_path(subject->kind, container, "image");
    AUTO_FREE char *title = object_title_of(opinion->deployment);
    struct finding *finding =
        findings_add(out, subject, doubt != NULL ? FINDING_UNKNOWN : FINDING_VIOLATION, path,
                     "container %s runs %s, but its operator, %s, names %s in %s%s%s",
                     container->name, finding_show(found).text, title, finding_show(wanted).text,
                     doc_string_at(opinion->variable, "name"),
                     doubt != NULL ? "; this may be in order, because " : "", text_or(doubt, ""));

    finding_set_values(finding, found, wanted);
    if (doubt == NULL) {
        finding->severity = subject_has_pods(subject) ? SEVERITY_HIGH : SEVERITY_LOW;
        finding_set_remedy(finding, "restart the operator, or look at its logs");
    }
    /* A new image may need new arguments, which only the operator knows. */
    if (doubt == NULL && !opinion->ambiguous && owner->profile != NULL &&
        owner->profile->sets_image && !owner->uncovered &&
        doc_true_at(opinion->variable, "declared")) {
        finding->patch = doc_array_new();
        patch_append(finding->patch, "replace", path, doc_copy(wanted));
    }
}

static void check(const struct subject *subject, struct findings *out)
{
    AUTO_OWNER struct owner owner = owner_identify(subject);
    bool is_named = owner.profile != NULL && owner.profile->operator_deployments.count > 0;
    struct error why;

    if (owner.state != OWNER_NAMED) {
        return;
    }
    AUTO_JSON json_object *operators = doc_object_new();
    if (!is_named) {
        owners_operator_add_by_rights(subject, owner.reference, operators);
    }
    for (struct container each = {.pod = subject_pod(subject)}; container_next(&each);) {
        const char *image = doc_string_at(each.value, "image");
        AUTO(opinion_done) struct opinion opinion = {0};

        if (!operators_add_declared(subject, &owner, image, operators, &why) && is_named) {
            findings_add(out, subject, FINDING_UNKNOWN, POD_SPEC_PATH,
                         "its images are not checked, because its operator is unknown (%s)",
                         why.message);
            return;
        }
        DOC_EACH_MEMBER (deployment, operators) {
            ask(&owner, deployment.value, image, &opinion);
        }
        if (opinion.variable != NULL && !opinion.excused) {
            owner_read(subject, &owner);
            if (!is_pinned_by(doc_at(owner.object, "spec"), image)) {
                report(subject, &owner, &each, &opinion, out);
            }
        }
    }
}

static const struct rule_check checks[] = {
    {STAGE_AUDIT, KIND_WORKLOAD, check,
     .reads =
         FIELDS(OWNER_FIELDS, OPERATOR_FIELDS, CONTAINER_FIELD("name"), CONTAINER_FIELD("image"))},
    {0},
};

const struct rule upgrade_rule = {
    .name = "upgrade",
    .purpose = "A workload runs the image that its operator names",
    .default_mode = MODE_WARN,
    .checks = checks,
    .add_terms = operators_add_terms,
    .fix_order = 10,
    .repair = {.needs_rollout = true, .nudges = true},
};
