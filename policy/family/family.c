#include "policy/family/family.h"

#include <stdlib.h>

#include "base/json/pointer.h"
#include "model/known_settings.h"
#include "model/workload.h"
#include "policy/index.h"
#include "policy/links/lineage.h"
#include "policy/links/vocabulary.h"
#include "policy/pods.h"
#include "policy/ties.h"

static void child_done(struct child *child)
{
    for (size_t i = 0; i < child->leaves.count; i++) {
        free(child->facts[i].usual_place);
        free(child->facts[i].container);
        free(child->facts[i].letters);
    }
    free(child->facts);
    free(child->pattern);
    leaves_done(&child->leaves);
}

void family_done(struct family *family)
{
    if (family->comparison != NULL) {
        family->free_comparison(family->comparison);
    }
    for (size_t i = 0; i < family->count; i++) {
        child_done(&family->children[i]);
    }
    free(family->children);
    json_object_put(family->objects);
    json_object_put(family->history);
    free(family->fault);
}

static bool has_ended(const json_object *object)
{
    return object_is_terminating(object) || pods_has_failed(object) ||
           (kind_of_child(object) != NULL &&
            text_equal(doc_string_at(object, "status", "phase"), "Succeeded"));
}

static bool gather(struct family *family, const json_object *parent, size_t depth);

/* Takes the list, which is NULL if it is unknown. */
static bool adopt(struct family *family, const json_object *parent, json_object *owned_list,
                  size_t depth)
{
    AUTO_JSON json_object *list = owned_list;
    const char *uid = doc_string_at(parent, "metadata", "uid");

    if (list == NULL || doc_count(family->objects) + doc_count(list) > MOST_CHILDREN) {
        family->fault = list == NULL
                            ? text_copy("they cannot all be listed")
                            : text_format("it has more than the limit of %d", MOST_CHILDREN);
        return false;
    }
    DOC_EACH_ITEM (child, list) {
        const json_object *reference = object_controller(child.value);
        const char *wanted_uid = text_equal(doc_string_at(reference, "name"), object_name(parent))
                                     ? doc_string_at(reference, "uid")
                                     : NULL;
        AUTO_FREE char *key = key_print_of(child.value);
        AUTO_FREE char *own_key = key_print_of(family->subject->object);

        if (has_ended(child.value) || doc_at(family->objects, key) != NULL ||
            text_equal(key, own_key) ||
            !text_equal(text_or(wanted_uid, uid), text_or(uid, wanted_uid))) {
            continue;
        }
        doc_set(family->objects, key, doc_share(child.value));
        if (depth < MOST_ANCESTORS && !gather(family, child.value, depth + 1)) {
            return false;
        }
    }
    return true;
}

static bool gather(struct family *family, const json_object *parent, size_t depth)
{
    struct lookup *lookup = family->subject->lookup;
    const struct kind *kind = kind_of_child(parent);

    if (kind != NULL && !kind_is(kind, KIND_WORKLOAD)) {
        return true;
    }
    return adopt(family, parent, index_children_new(lookup, parent, MOST_CHILDREN + 1), depth) &&
           (depth > 0 ||
            adopt(family, parent, ties_children_new(lookup, parent, MOST_CHILDREN + 1), depth));
}

static struct fact fact_of(const struct leaf *leaf, const struct kind *kind)
{
    struct kind_path template = kind_path(kind, TEMPLATE_PATH);
    struct fact fact = {leaf, .letters = text_copy(words_of(leaf->name).letters)};
    AUTO_TEXT struct text step = {0};

    if (kind->template == NULL || !text_starts_with(leaf->place, template.text)) {
        fact.usual_place = text_copy(leaf->place);
        return fact;
    }
    const char *rest = leaf->place + strlen(template.text);
    if (text_starts_with(rest, "/spec/containers/name=") ||
        text_starts_with(rest, "/spec/initContainers/name=")) {
        rest = strstr(rest, "/name=");
        pointer_next(&rest, &step);
        fact.container = text_copy(step.data + strlen("name="));
    }
    fact.usual_place =
        text_format("%s%s", fact.container != NULL ? CONTAINER_PATH : TEMPLATE_PATH, rest);
    return fact;
}

/* Those that Kubernetes, kubectl and Holdfast write say nothing of the operator. */
static void add_annotations(struct child *child)
{
    DOC_EACH_MEMBER (annotation, doc_at(child->object, "metadata", "annotations")) {
        AUTO_FREE char *place = pointer_join("/metadata/annotations", annotation.key);

        if (!text_matches_any(DOC_PATH("*last-applied*", "holdfast.dev/*", "deprecated.*",
                                       "deployment.kubernetes.io/*"),
                              annotation.key)) {
            leaves_add(&child->leaves, annotation.value, place, annotation.key);
        }
    }
}

static void add_facts(struct child *child)
{
    leaves_add(&child->leaves, doc_at(child->object, "metadata", "labels"), "/metadata/labels", "");
    add_annotations(child);
    for (const char *const *key = DOC_PATH("spec", "data", "imagePullSecrets"); *key != NULL;
         key++) {
        AUTO_FREE char *place = pointer_join("", *key);

        leaves_add(&child->leaves, doc_at(child->object, *key), place, *key);
    }
    child->facts = memory_resize(NULL, child->leaves.count + 1, sizeof *child->facts);
    for (size_t i = 0; i < child->leaves.count; i++) {
        child->facts[i] = fact_of(&child->leaves.items[i], child->kind);
    }
}

static struct words roles_of(const json_object *object)
{
    AUTO_TEXT struct text roles = {0};

    DOC_EACH_MEMBER (label, doc_at(object, "metadata", "labels")) {
        if (text_matches_any(DOC_PATH("*component", "*role", "*Role", "*pool", "*group"),
                             label.key)) {
            text_printf(&roles, "%s ", text_or(doc_string(label.value), ""));
        }
    }
    return words_of(roles.data);
}

static struct child child_of(const json_object *object, const json_object *owner)
{
    const struct kind *kind = kind_of_child(object);
    struct child child = {object, kind != NULL ? kind : &owner_kind, doc_string_at(object, "kind"),
                          .name = link_name_words(object_name(object), object_name(owner)),
                          .roles = roles_of(object)};

    child.pattern = link_name_pattern_new(object_name(object), object_name(owner));
    if (kind_is(child.kind, KIND_POD)) {
        AUTO_FREE char *whole = child.pattern;
        size_t lasting = strcspn(whole, "0123456789");

        while (lasting > 0 && whole[lasting] != '\0' && whole[lasting - 1] != '-') {
            lasting--;
        }
        child.pattern = text_format("%.*s*", (int)lasting, whole);
    }
    add_facts(&child);
    return child;
}

static int compare_children(const void *left, const void *right)
{
    const struct child *a = left;
    const struct child *b = right;
    int order = (b->kind->template != NULL) - (a->kind->template != NULL);

    order = order != 0 ? order : (int)a->name.count - (int)b->name.count;
    order = order != 0 ? order : strcmp(object_name(a->object), object_name(b->object));
    return order != 0 ? order : strcmp(a->kind_name, b->kind_name);
}

struct family *family_of(const struct subject *subject)
{
    struct family *family = subject->family;

    if (family->is_read) {
        return family;
    }
    family->is_read = true;
    family->objects = doc_object_new();
    if (!gather(family, subject->object, 0)) {
        return family;
    }
    family->children =
        memory_resize(NULL, doc_count(family->objects) + 1, sizeof *family->children);
    DOC_EACH_MEMBER (object, family->objects) {
        family->children[family->count++] = child_of(object.value, subject->object);
    }
    qsort(family->children, family->count, sizeof *family->children, compare_children);
    return family;
}

size_t family_count_others(const struct subject *subject)
{
    const struct family *family = family_of(subject);
    size_t count = 0;

    for (size_t i = 0; i < family->count; i++) {
        const json_object *parent = object_controller(family->children[i].object);
        /* A custom resource in between counts its own. */
        bool is_anothers = object_is_custom(parent) &&
                           !doc_equal(doc_at(parent, "kind"), doc_at(subject->object, "kind"));

        count += kind_is(family->children[i].kind, KIND_CHILD) && !is_anothers;
    }
    return count;
}

bool family_is_comparable(const struct family *family)
{
    const json_object *owner = family->subject->object;
    struct words kind = words_of(doc_string_at(owner, "kind"));

    return family->fault == NULL && !vocabulary_pauses(owner) &&
           !vocabulary_is_about_a_job(&kind) &&
           words_among(&kind, DOC_PATH("run", "workflow")) == 0 &&
           !text_equal(object_api(owner).group, OLM_GROUP);
}

bool child_is_in_motion(const struct child *child)
{
    if (kind_is(child->kind, KIND_POD)) {
        return object_condition(child->object, "Ready") != NULL && !pods_is_ready(child->object);
    }
    return kind_rolls(child->kind) &&
           doc_at(child->object, "status", "observedGeneration") != NULL &&
           !workload_has_finished(child->kind, child->object, 0);
}

bool family_waits_for_others(const struct family *family, const struct child *child)
{
    for (size_t i = 0; i < family->count && (child == NULL || child->kind->template != NULL); i++) {
        if (&family->children[i] != child && child_is_in_motion(&family->children[i])) {
            return true;
        }
    }
    return false;
}

bool family_can_list(const struct family *family, const char *kind_name)
{
    const struct kind *kind = kind_of_child_named(kind_name);
    AUTO_JSON json_object *none =
        kind != NULL ? lookup_list_new(
                           family->subject->lookup,
                           &(struct list_query){kind_key(kind, NULL, NULL), .term = TERM_OF_NONE})
                     : NULL;

    return none != NULL;
}

bool child_has_pods(const struct child *child)
{
    const json_object *replicas = doc_at(child->object, "spec", "replicas");

    return child->kind->template != NULL && (replicas == NULL || doc_int(replicas) > 0);
}

bool family_dismisses(const struct subject *subject, const struct child *child, const char *pointer)
{
    const json_object *object = child != NULL ? child->object : NULL;

    return object_ignores(object, subject->config->rules[subject->rule]->name) ||
           (pointer != NULL && (owner_dismisses(subject->config, subject->object, pointer) ||
                                object_dismisses(object, pointer)));
}

struct finding *family_blame(struct finding *finding, const struct subject *subject,
                             const struct child *child, const char *from, enum finding_basis basis)
{
    const char *kind = doc_string_at(subject->object, "kind");

    finding->child = child != NULL ? object_reference_new(child->object) : NULL;
    finding->from = text_copy(from);
    finding->basis = basis;
    finding->is_weighed = true;
    if (basis == BASIS_PROFILE) {
        return finding_set_remedy(finding, ASK_THE_OPERATOR);
    }
    AUTO_FREE char *remedy = links_dismissal_new(kind, from);
    return finding_set_remedy(finding, "%s", remedy);
}
