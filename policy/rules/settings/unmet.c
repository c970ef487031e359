#include "policy/rules/settings/unmet.h"

#include "base/json/pointer.h"
#include "policy/family/wording.h"
#include "policy/rules/settings/amounts.h"

enum {
    MOST_BLAMED = 3 /* of the children that one value may be for */
};

/* A child that follows another field of the same sort may have it in place of this one. */
static bool follows_another(const struct asked *asked, const struct child *child)
{
    const struct wish *wish = asked->wish;
    bool adds_up = (wish->setting->types & (IS_NAMED_ITEMS | IS_STRINGS | IS_STRING_MAP)) != 0;

    for (size_t i = 0; i < asked->comparison->count && wish->setting != KNOWN_VOLUME_SIZE; i++) {
        const struct match *match = &asked->comparison->matches[i];
        const struct section *theirs = match->wish->section->outer;

        if (match->child == child && match->wish != wish && match->basis == AGREES_IN_PLACE &&
            match->wish->setting == wish->setting &&
            audience_has(asked->audience, child, match->fact->container) &&
            (!adds_up || !pointer_is_within(wish->section->outer->pointer, theirs->pointer))) {
            return true;
        }
    }
    return false;
}

static const struct fact *find_in_place(const struct asked *asked, const struct leaf *leaf,
                                        const struct child *child)
{
    for (size_t i = 0; i < child->leaves.count; i++) {
        const struct fact *fact = &child->facts[i];

        if (wish_has_place(asked->wish, leaf, fact) &&
            audience_has(asked->audience, child, fact->container) &&
            (leaf->form != LEAF_WORD ||
             (leaf->name[0] != '\0' && text_equal(leaf->name, fact->leaf->name)))) {
            return fact;
        }
    }
    return NULL;
}

static char *place_new(const struct asked *asked, const struct leaf *leaf,
                       const struct child *child)
{
    const char *place = asked->wish->setting->places[0];

    if (!text_starts_with(place, CONTAINER_PATH)) {
        return text_format("%s%s", kind_path(child->kind, place).text, leaf->place);
    }
    AUTO_FREE char *container = NULL;
    DOC_EACH_ITEM (each, doc_at(kind_pod(child->kind, child->object), "containers")) {
        if (container == NULL &&
            audience_has(asked->audience, child, doc_string_at(each.value, "name"))) {
            container = leaves_item_place_new(
                kind_path(child->kind, POD_SPEC_PATH "/containers").text, each.value, each.index);
        }
    }
    return text_format("%s%s%s", text_or(container, ""), place + strlen(CONTAINER_PATH),
                       leaf->place);
}

/* For a child that lacks the field: whether it could not have it, as a workload with no claims has
 * no storage class, and a Service that is no load balancer no source ranges. */
static bool has_no_use_for(const struct known_setting *setting, const struct child *child)
{
    const json_object *spec = doc_at(child->object, "spec");

    if (text_starts_with(setting->places[0], "/spec/volumeClaimTemplates")) {
        return setting == KNOWN_VOLUME_SIZE ||
               (!kind_is(child->kind, KIND_CLAIM) && doc_at(spec, "volumeClaimTemplates") == NULL);
    }
    return setting == KNOWN_REPLICAS ||
           (text_equal(setting->kind, "Service") && !text_equal(setting->places[0], "/spec/type") &&
            !text_equal(doc_string_at(spec, "type"), "LoadBalancer"));
}

/* A budget may count from the other end, and variables may be in a file that a Secret holds. */
static bool has_it_in_other_words(const struct asked *asked, const struct child *child)
{
    const json_object *spec = doc_at(child->object, "spec");
    bool has_file = false;

    if (text_equal(child->kind_name, "PodDisruptionBudget") && asked->wish->setting->kind != NULL) {
        int64_t wanted = doc_int(asked->wish->section->value);
        int64_t rest = doc_int_at(spec, "minAvailable") + doc_int_at(spec, "maxUnavailable");

        return wanted > 0 &&
               (rest > 1 ||
                wanted == doc_int_at(asked->subject->object, "spec", "replicas") - rest);
    }
    for (size_t i = 0; i < child->leaves.count && asked->wish->setting == KNOWN_VARIABLES; i++) {
        has_file |= text_ends_with(child->leaves.items[i].name, "ENV_FILE") ||
                    (doc_object(asked->wish->section->value) != NULL &&
                     text_matches("*/envFrom/*/secretRef/*", child->leaves.items[i].place));
    }
    return has_file;
}

static bool may_rightly_differ(const struct asked *asked, const struct leaf *leaf,
                               const struct child *child, const struct fact *fact)
{
    const json_object *spec = doc_at(child->object, "spec");

    if (text_equal(asked->wish->setting->kind, "Service") &&
        text_equal(doc_string_at(spec, "clusterIP"), "None")) {
        return true;
    }
    if (fact == NULL) {
        return has_no_use_for(asked->wish->setting, child) || has_it_in_other_words(asked, child);
    }
    bool is_anothers = fact->source != NULL && fact->source != asked->wish &&
                       (fact->container == NULL || leaf->form >= LEAF_VARIABLE);
    bool is_operators_label = strstr(fact->usual_place, "/labels/") != NULL &&
                              (doc_at(spec, "selector", "matchLabels", leaf->name) != NULL ||
                               text_starts_with(leaf->name, "app.kubernetes.io/"));

    return is_anothers || is_operators_label;
}

/* The first is the likeliest. Others are only as likely if they are workloads with a like name. */
static bool is_peer_of(const struct child *first, const struct child *child)
{
    return kind_is(child->kind, KIND_WORKLOAD) && child->name.count == first->name.count;
}

static void report_leaf(const struct asked *asked, const struct leaf *leaf, struct findings *out)
{
    const struct child *first = NULL;
    size_t blamed = 0;

    for (size_t i = 0; i < asked->family->count && blamed < MOST_BLAMED; i++) {
        const struct child *child = &asked->family->children[i];

        if (!audience_has(asked->audience, child, NULL) || follows_another(asked, child) ||
            family_waits_for_others(asked->family, child) ||
            (first != NULL && !is_peer_of(first, child))) {
            continue;
        }
        const struct fact *fact = find_in_place(asked, leaf, child);
        AUTO_FREE char *place = place_new(asked, leaf, child);
        if (!may_rightly_differ(asked, leaf, child, fact)) {
            wording_report(
                asked->subject,
                (struct shortfall){asked->wish, leaf, child, fact, place, BASIS_INFERRED}, out);
            first = first != NULL ? first : child;
            blamed++;
        }
    }
}

static void check_known_setting(struct asked asked, struct findings *out)
{
    const struct wish *wish = asked.wish;
    AUTO_AUDIENCE struct audience audience = {0};

    asked.audience = &audience;
    for (size_t i = 0; i < wish->leaves.count; i++) {
        const struct leaf *leaf = &wish->leaves.items[i];

        if (comparison_has_arrived(asked.comparison, wish, leaf) ||
            !leaf_asks_for_something(leaf)) {
            continue;
        }
        audience = audience_of(asked.family, &asked.comparison->wishes, wish, NULL);
        if (!(wish->setting == KNOWN_REPLICAS
                  ? amounts_excuse_replicas(asked.family, wish, &audience)
                  : wish->setting == KNOWN_VOLUME_SIZE &&
                        amounts_excuse_volume_size(asked.family, wish, &audience))) {
            report_leaf(&asked, leaf, out);
        }
        return;
    }
}

void unmet_check(const struct subject *subject, struct findings *out)
{
    struct family *family = family_of(subject);
    const struct comparison *comparison = comparison_of(family);

    for (size_t i = 0; i < comparison->wishes.count; i++) {
        const struct wish *wish = &comparison->wishes.items[i];

        if (wish->setting != NULL && !wish->section->is_off) {
            check_known_setting((struct asked){subject, family, comparison, .wish = wish}, out);
        }
    }
}
