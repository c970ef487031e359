#include "policy/family/unmet.h"

#include "base/json/pointer.h"
#include "model/plain_value.h"
#include "model/slot.h"
#include "policy/family/amounts.h"
#include "policy/family/wording.h"

enum {
    MOST_BLAMED = 3 /* of the children that one value may be for */
};

struct unmet {
    const struct subject *subject;
    const struct family *family;
    const struct comparison *comparison;
    const struct wish *wish;
    const struct audience *audience;
};

/* A child that follows another field of the same sort may have it in place of this one. */
static bool follows_another(const struct unmet *unmet, const struct child *child)
{
    const struct wish *wish = unmet->wish;
    bool adds_up = (wish->setting->types & (IS_NAMED_ITEMS | IS_STRINGS | IS_STRING_MAP)) != 0;

    for (size_t i = 0; i < unmet->comparison->count && wish->setting != KNOWN_VOLUME_SIZE; i++) {
        const struct match *match = &unmet->comparison->matches[i];
        const struct section *theirs = match->wish->section->outer;

        if (match->child == child && match->wish != wish && match->basis == AGREES_IN_PLACE &&
            match->wish->setting == wish->setting &&
            audience_has(unmet->audience, child, match->fact->container) &&
            (!adds_up || !pointer_is_within(wish->section->outer->pointer, theirs->pointer))) {
            return true;
        }
    }
    return false;
}

static const struct fact *find_in_place(const struct unmet *unmet, const struct leaf *leaf,
                                        const struct child *child)
{
    for (size_t i = 0; i < child->leaves.count; i++) {
        const struct fact *fact = &child->facts[i];

        if (wish_has_place(unmet->wish, leaf, fact) &&
            audience_has(unmet->audience, child, fact->container) &&
            (leaf->form != LEAF_WORD ||
             (leaf->name[0] != '\0' && text_equal(leaf->name, fact->leaf->name)))) {
            return fact;
        }
    }
    return NULL;
}

static char *place_new(const struct unmet *unmet, const struct leaf *leaf,
                       const struct child *child)
{
    const char *place = unmet->wish->setting->places[0];

    if (!text_starts_with(place, CONTAINER_PATH)) {
        return text_format("%s%s", kind_path(child->kind, place).text, leaf->place);
    }
    AUTO_FREE char *container = NULL;
    DOC_EACH_ITEM (each, doc_at(kind_pod(child->kind, child->object), "containers")) {
        if (container == NULL &&
            audience_has(unmet->audience, child, doc_string_at(each.value, "name"))) {
            container = leaves_item_place_new(
                kind_path(child->kind, POD_SPEC_PATH "/containers").text, each.value, each.index);
        }
    }
    return text_format("%s%s%s", text_or(container, ""), place + strlen(CONTAINER_PATH),
                       leaf->place);
}

/* The operator has the last word on what it selects by, and what another wish has set. */
static bool may_rightly_differ(const struct unmet *unmet, const struct leaf *leaf,
                               const struct child *child, const struct fact *fact)
{
    const json_object *spec = doc_at(child->object, "spec");

    if (fact == NULL) {
        /* An autoscaler's target, or a workload with no claims, has nothing to differ in. */
        return unmet->wish->setting == KNOWN_REPLICAS ||
               unmet->wish->setting == KNOWN_VOLUME_SIZE ||
               (text_ends_with(unmet->wish->setting->places[0], "/storageClassName") &&
                !kind_is(child->kind, KIND_CLAIM) &&
                doc_at(spec, "volumeClaimTemplates") == NULL) ||
               (text_equal(child->kind_name, "Service") && leaf->place[0] == '\0' &&
                !text_equal(doc_string_at(spec, "type"), "LoadBalancer") &&
                !text_equal(unmet->wish->setting->places[0], "/spec/type"));
    }
    return (fact->source != NULL && fact->source != unmet->wish &&
            (fact->container == NULL || leaf->form == LEAF_VARIABLE || leaf->form == LEAF_WORD)) ||
           (text_equal(doc_string_at(spec, "clusterIP"), "None") && leaf->place[0] == '\0') ||
           (strstr(fact->usual_place, "/labels/") != NULL &&
            (doc_at(spec, "selector", "matchLabels", leaf->name) != NULL ||
             text_starts_with(leaf->name, "app.kubernetes.io/")));
}

static void report_leaf(const struct unmet *unmet, const struct leaf *leaf, struct findings *out)
{
    const struct child *first = NULL;
    size_t blamed = 0;

    for (size_t i = 0; i < unmet->family->count && blamed < MOST_BLAMED; i++) {
        const struct child *child = &unmet->family->children[i];

        if (!audience_has(unmet->audience, child, NULL) || follows_another(unmet, child) ||
            family_waits_for_others(unmet->family, child) ||
            (first != NULL && (child->kind->template == NULL || kind_is(child->kind, KIND_POD)))) {
            continue;
        }
        const struct fact *fact = find_in_place(unmet, leaf, child);
        AUTO_FREE char *place = place_new(unmet, leaf, child);
        if (!may_rightly_differ(unmet, leaf, child, fact)) {
            wording_report(
                unmet->subject,
                (struct shortfall){unmet->wish, leaf, child, fact, place, BASIS_INFERRED}, out);
            first = first != NULL ? first : child;
            blamed++;
        }
    }
}

/* A default may come from the CRD, and then says nothing of what anyone wants. */
static bool asks_for_something(const struct leaf *leaf)
{
    return (leaf->form == LEAF_VARIABLE ? leaf->value[0] != '\0'
                                        : !plain_is_commonplace(leaf->text)) &&
           strstr(leaf->text, "{{") == NULL && strstr(leaf->text, "${") == NULL &&
           (leaf->text[0] != '{' || !text_ends_with(leaf->text, "}"));
}

static void check_known_setting(struct unmet unmet, struct findings *out)
{
    const struct wish *wish = unmet.wish;
    AUTO_AUDIENCE struct audience audience = {0};

    unmet.audience = &audience;
    for (size_t i = 0; i < wish->leaves.count; i++) {
        const struct leaf *leaf = &wish->leaves.items[i];

        if (comparison_has_arrived(unmet.comparison, wish, leaf) || !asks_for_something(leaf)) {
            continue;
        }
        audience = audience_of(unmet.family, &unmet.comparison->wishes, wish, NULL);
        if (!(wish->setting == KNOWN_REPLICAS
                  ? amounts_excuse_replicas(unmet.family, wish, &audience)
                  : wish->setting == KNOWN_VOLUME_SIZE &&
                        amounts_excuse_volume_size(unmet.family, wish, &audience))) {
            report_leaf(&unmet, leaf, out);
        }
        return;
    }
}

/* Where all the other entries of a map of options went, if that is one config file; or NULL. */
static const struct match *find_file_of_siblings(const struct unmet *unmet)
{
    const struct comparison *comparison = unmet->comparison;
    const struct section *map = unmet->wish->section->outer;
    const struct match *found = NULL;
    size_t arrived = 0;

    for (const struct match *match = comparison->matches;
         match < comparison->matches + comparison->count; match++) {
        if (match->wish->section->outer == map && match->basis == AGREES_IN_PLACE &&
            match->leaf->form == LEAF_FIELD && match->fact->leaf->form == LEAF_LINE &&
            strpbrk(match->leaf->name, "._") != NULL &&
            (found == NULL || found->wish != match->wish)) {
            found = match;
            arrived++;
        }
    }
    return arrived + 1 == doc_count(map->value) ? found : NULL;
}

/* An operator that copies a map of the program's options into its config file should copy all. */
static void check_option(const struct unmet *unmet, struct findings *out)
{
    const struct leaf *leaf = unmet->wish->leaves.items;

    if (unmet->wish->leaves.count != 1 || leaf->form != LEAF_FIELD || !asks_for_something(leaf) ||
        leaf_is_secret(leaf) || strpbrk(strrchr(unmet->wish->pointer, '/'), "._~") == NULL ||
        comparison_has_arrived(unmet->comparison, unmet->wish, leaf)) {
        return;
    }
    const struct match *sibling = find_file_of_siblings(unmet);
    for (size_t i = 0; sibling != NULL && i < sibling->child->leaves.count; i++) {
        if (strcasestr(sibling->child->leaves.items[i].text, leaf->name) != NULL) {
            return;
        }
    }
    if (sibling != NULL) {
        struct leaf line = *leaf;

        line.form = LEAF_LINE;
        wording_report(unmet->subject,
                       (struct shortfall){unmet->wish, &line, sibling->child, NULL,
                                          sibling->fact->leaf->place, BASIS_INFERRED},
                       out);
    }
}

/* One that joins a list into a flag or a variable should join all of it. */
static void check_list(const struct unmet *unmet, struct findings *out)
{
    const struct comparison *comparison = unmet->comparison;
    const struct leaves *leaves = &unmet->wish->leaves;
    const struct match *joined = NULL;

    for (size_t i = 0; i < comparison->count && leaves->count > 1; i++) {
        const struct match *match = &comparison->matches[i];

        if (match->wish == unmet->wish && match->basis == AGREES_IN_PLACE &&
            match->leaf->form == LEAF_WORD && match->leaf->name[0] == '\0') {
            joined = match;
        }
    }
    for (size_t i = 0; joined != NULL && i < leaves->count; i++) {
        if (plain_rarity(leaves->items[i].text) == PLAIN_RARE &&
            asks_for_something(&leaves->items[i]) &&
            !comparison_has_arrived(comparison, unmet->wish, &leaves->items[i]) &&
            !family_waits_for_others(unmet->family, joined->child)) {
            wording_report(unmet->subject,
                           (struct shortfall){unmet->wish, &leaves->items[i], joined->child,
                                              joined->fact, .basis = BASIS_INFERRED},
                           out);
        }
    }
}

void unmet_check_settings(const struct subject *subject, struct findings *out)
{
    struct family *family = family_of(subject);
    const struct comparison *comparison = comparison_of(family);

    for (size_t i = 0; i < comparison->wishes.count; i++) {
        const struct wish *wish = &comparison->wishes.items[i];

        if (wish->setting != NULL && !wish->section->is_off) {
            check_known_setting((struct unmet){subject, family, comparison, .wish = wish}, out);
        } else if (wish->pod_field == NULL && !wish->section->is_off) {
            check_option(&(struct unmet){subject, family, comparison, .wish = wish}, out);
            check_list(&(struct unmet){subject, family, comparison, .wish = wish}, out);
        }
    }
    for (size_t i = 0; i < comparison->count; i++) {
        const struct match *match = &comparison->matches[i];

        if (match->basis == DISAGREES && match->fact->source == NULL &&
            !comparison_has_arrived(comparison, match->wish, match->leaf) &&
            asks_for_something(match->leaf) && !leaf_is_secret(match->leaf) &&
            !family_waits_for_others(family, match->child)) {
            wording_report(subject,
                           (struct shortfall){match->wish, match->leaf, match->child, match->fact,
                                              .basis = BASIS_INFERRED},
                           out);
        }
    }
}

static bool pod_holds(const struct child *child, const struct owner_field *field)
{
    for (struct slot slot = slot_before(field->field, child->kind, child->object);
         slot_next(&slot);) {
        /* An operator may pin an image by its digest. */
        if (slot_holds(&slot, field->value) ||
            (field->field == POD_IMAGE &&
             strchr(text_or(doc_string(slot_value(&slot)), ""), '@'))) {
            return true;
        }
    }
    return false;
}

static bool follows_another_field(const struct unmet *unmet, const struct child *child)
{
    const struct wishes *wishes = &unmet->comparison->wishes;

    for (size_t i = 0; i < wishes->count; i++) {
        const struct wish *other = &wishes->items[i];

        if (other != unmet->wish && other->pod_field != NULL && other->pod_field->value != NULL &&
            other->pod_field->field == unmet->wish->pod_field->field &&
            pod_holds(child, other->pod_field)) {
            AUTO_AUDIENCE struct audience theirs = audience_of(unmet->family, wishes, other, NULL);

            if (audience_has(&theirs, child, NULL) ||
                (theirs.count == 0 && !unmet->audience->is_named)) {
                return true;
            }
        }
    }
    return false;
}

static void report_pod(const struct unmet *unmet, const struct child *pod, struct findings *out)
{
    const struct owner_field *field = unmet->wish->pod_field;
    struct slot slot = slot_before(field->field, pod->kind, pod->object);

    while (slot_next(&slot) &&
           !(audience_has(unmet->audience, pod, slot.container.name) &&
             (slot.container.name == NULL || container_keeps_running(&slot.container)))) {
    }
    AUTO_FREE char *path = slot_path(&slot);
    AUTO_FREE char *title = slot_title(&slot);
    AUTO_FREE char *owner = subject_title(unmet->subject);
    struct finding *finding =
        findings_add(out, unmet->subject, FINDING_VIOLATION, path,
                     "%s %s %s, but %s wants %s in %s (the link is inferred)", title,
                     slot_verb(&slot), finding_show(slot_value(&slot)).text, owner,
                     finding_show(field->value).text, field->pointer);

    family_blame(finding_set_values(finding, slot_value(&slot), field->value), unmet->subject, pod,
                 field->pointer, BASIS_INFERRED);
}

/* They are replaced one by one, so one that has the value shows the operator at work. */
static void check_pod_field(const struct unmet *unmet, struct findings *out)
{
    const struct family *family = unmet->family;
    const struct child *stale = NULL;

    for (size_t i = 0; i < family->count; i++) {
        const struct child *child = &family->children[i];

        if (!audience_has(unmet->audience, child, NULL)) {
            continue;
        }
        if (child_is_in_motion(child) || pod_holds(child, unmet->wish->pod_field)) {
            return;
        }
        if (stale == NULL && kind_is(child->kind, KIND_POD) &&
            !follows_another_field(unmet, child) &&
            !family_dismisses(unmet->subject, child, unmet->wish->pointer)) {
            stale = child;
        }
    }
    if (stale != NULL) {
        report_pod(unmet, stale, out);
    }
}

void unmet_check_bare_pods(const struct subject *subject, struct findings *out)
{
    struct family *family = family_of(subject);
    unsigned traits = subject->config->rules[subject->rule]->linked_fields;
    bool has_pods = false;

    for (size_t i = 0; i < family->count; i++) {
        has_pods |= kind_is(family->children[i].kind, KIND_POD);
    }
    const struct comparison *comparison =
        has_pods && family_is_comparable(family) ? comparison_of(family) : NULL;
    for (size_t i = 0; comparison != NULL && i < comparison->wishes.count; i++) {
        const struct wish *wish = &comparison->wishes.items[i];

        if (wish->pod_field != NULL && wish->pod_field->value != NULL &&
            pod_field_is(wish->pod_field->field, traits)) {
            AUTO_AUDIENCE struct audience audience =
                audience_of(family, &comparison->wishes, wish, NULL);

            check_pod_field(&(struct unmet){subject, family, comparison, wish, &audience}, out);
        }
    }
}
