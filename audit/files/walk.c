#include "audit/files/walk.h"

#include "audit/files/deployers.h"
#include "audit/files/unquoted.h"
#include "base/yaml/lines.h"
#include "policy/evaluate.h"
#include "policy/family/family.h"
#include "policy/overrides.h"
#include "policy/ties.h"

/* Only the rules know what they read, so they run once to show it. */
static bool is_affected(const struct file_walk *walk, const struct subject *subject)
{
    AUTO_FINDINGS struct findings findings = {0};

    rules_evaluate(subject, STAGE_AUDIT, &findings);
    return walk->owners.objects.has_lent_named;
}

static void judge(struct file_walk *walk, const struct kind *kind, json_object *object,
                  const struct source *source, bool is_related)
{
    AUTO_JSON json_object *inferred =
        kind_is(kind, KIND_WORKLOAD) && doc_is_empty(object_owners(object))
            ? file_owners_infer(&walk->owners, object)
            : NULL;
    AUTO_LOOKUP struct lookup lookup = file_owners_lookup(&walk->owners);
    struct subject subject = {
        .config = walk->config,
        .kind = kind,
        .namespace = kind->namespaced || kind == &owner_kind ? object_namespace(object) : NULL,
        .object = object,
        .now = time(NULL),
        .lookup = &lookup,
        .owner = inferred,
    };
    AUTO_JSON json_object *guess =
        kind_is(kind, KIND_WORKLOAD) && inferred == NULL ? ties_guess_new(&lookup, object) : NULL;
    AUTO_FAMILY struct family family = {.subject = &subject};
    struct overridden overridden;

    subject.guessed_owner = guess;
    subject.family = kind == &owner_kind ? &family : NULL;
    if (kind == &owner_kind && family_of(&subject)->count == 0 && family.fault == NULL &&
        doc_at(object, "status", "observedGeneration") == NULL) {
        return;
    }
    overrides_resolve(&subject, &overridden);
    if (!is_related || is_affected(walk, &subject)) {
        walk->judge(walk, &subject, object, source);
    }
}

/* What owns nothing may mean anything by a field's name. */
static void check_owner(struct file_walk *walk, const json_object *object,
                        const struct origin *origin)
{
    AUTO_TEXT struct text pointer = {0};
    struct error err;

    if (!unquoted_check_owner(walk->config, object, &pointer, &err) &&
        file_owners_include(&walk->owners, object)) {
        origin_report_error(origin, yaml_line_at(object, pointer.data), err.message, walk->report);
    }
}

static void visit(struct file_walk *walk, const struct packed *packed)
{
    const struct origin *origin = packed->origin;
    struct source source = {.file = origin->file};
    AUTO_JSON json_object *object = packed_tree_new(packed, &source.line);

    file_owners_view_from(&walk->owners, origin);
    if (kind_of(object) != NULL) {
        judge(walk, kind_of(object), object, &source, origin->is_related);
    } else {
        check_owner(walk, object, origin);
    }
    if (object_is_custom(object)) {
        judge(walk, &owner_kind, object, &source, origin->is_related);
    }
    if (origin->is_related) {
        return;
    }
    deployers_note(object, &source, walk->report);
    if (walk->see != NULL) {
        walk->see(walk, object, &source);
    }
}

void file_walk_over(struct file_walk *walk, const struct packed_list *objects)
{
    walk->owners = file_owners_of(walk->config, objects);
    for (size_t i = 0; i < objects->count; i++) {
        visit(walk, objects->items[i]);
    }
    grid_finish(&walk->report->grid, walk->owners.nodes);
    file_owners_done(&walk->owners);
}

void file_walk_run(struct file_walk *walk, const struct file_choice *choice)
{
    AUTO(manifests_done) struct manifests manifests = {0};

    files_read(&manifests, choice, walk->report);
    file_walk_over(walk, &manifests.objects);
}
