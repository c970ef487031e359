#include "policy/family/values.h"

#include "base/json/pointer.h"
#include "model/plain_value.h"
#include "policy/family/wording.h"
#include "policy/links/learned.h"

enum {
    MOST_LINKS_OF_A_VALUE = 4
};

static bool is_at(const struct wish *wish, const struct leaf *leaf, const char *from)
{
    return text_starts_with(from, wish->pointer) &&
           text_equal(from + strlen(wish->pointer), leaf->place);
}

/* What the owner has now where a link comes from. */
struct source_now {
    const struct wish *wish; /* NULL if it has nothing there */
    const struct leaf *leaf; /* the one that the link had, if any; else the first that is new */
    bool is_unchanged;
    bool is_off;
};

static bool is_known_value(const struct subject *subject, const json_object *links,
                           const char *from, const struct leaf *leaf)
{
    AUTO_JSON json_object *given = history_digest_new(subject, from, leaf->text);

    DOC_EACH_ITEM (link, links) {
        if (doc_equal(doc_at(link.value, "given"), given)) {
            return true;
        }
    }
    return false;
}

static struct source_now find_source(const struct subject *subject, const json_object *links,
                                     const json_object *link)
{
    const struct wishes *wishes = &comparison_of(subject->family)->wishes;
    const char *from = text_or(doc_string_at(link, "from"), "");
    struct source_now now = {0};

    for (size_t i = 0; i < wishes->section_count; i++) {
        now.is_off |=
            wishes->sections[i]->is_off && pointer_is_within(from, wishes->sections[i]->pointer);
    }
    ARRAY_EACH (wish, wishes->items, wishes->count) {
        for (size_t i = 0; text_starts_with(from, wish->pointer) && i < wish->leaves.count; i++) {
            const struct leaf *leaf = &wish->leaves.items[i];

            if (!is_at(wish, leaf, from)) {
                continue;
            }
            if (history_digest_is(doc_at(link, "given"), subject, from, leaf->text)) {
                return (struct source_now){wish, leaf, true, now.is_off};
            }
            if (now.leaf == NULL && !is_known_value(subject, links, from, leaf)) {
                now = (struct source_now){wish, leaf, false, now.is_off};
            }
        }
    }
    return now;
}

/* The fact that is as it was, in a child of the link. */
static struct match find_old_value(const struct subject *subject, const json_object *link)
{
    const struct family *family = subject->family;
    const char *to = doc_string_at(link, "to");

    ARRAY_EACH (child, family->children, family->count) {
        for (size_t i = history_link_names(link, child) ? 0 : child->leaves.count;
             i < child->leaves.count; i++) {
            const struct leaf *leaf = &child->leaves.items[i];

            if (text_equal(leaf->place, to) &&
                history_digest_is(doc_at(link, "had"), subject, to, leaf->text)) {
                return (struct match){.child = child, .fact = &child->facts[i]};
            }
        }
    }
    return (struct match){0};
}

static bool has_reached(const struct comparison *comparison, const struct leaf *leaf,
                        const json_object *link)
{
    for (size_t i = 0; i < comparison->count; i++) {
        const struct match *match = &comparison->matches[i];

        if (match->leaf == leaf && match->basis <= AGREES_ELSEWHERE &&
            history_link_names(link, match->child)) {
            return true;
        }
    }
    return false;
}

/* Whether the fact holds what is left of the same list, and so is explained only in part. */
static bool is_explained(const struct fact *fact, const char *from)
{
    return fact->source != NULL &&
           (fact->leaf->form == LEAF_FIELD || !text_equal(fact->source->pointer, from) ||
            fact->source->setting != NULL);
}

/* A variable, a label or an annotation, whose name the owner's user has made up. */
static bool is_users_own(const json_object *link, const struct fact *fact)
{
    const char *name = strrchr(fact->leaf->place, '/');

    return text_ends_with(doc_string_at(link, "from"), name) &&
           (fact->leaf->form == LEAF_VARIABLE ||
            text_matches_any(DOC_PATH("*/metadata/labels/*", "*/metadata/annotations/*"),
                             fact->usual_place));
}

/* The part of the owner that a pointer leads into, such as a probe: the outermost that is gone, or
 * else the map that has it. */
static char *part_new(const json_object *owner, const char *from)
{
    char *part = text_copy(from);

    for (bool is_first = true; strrchr(part, '/') != NULL; is_first = false) {
        char *last = strrchr(part, '/');

        *last = '\0';
        if (strrchr(part, '/') == part || (!is_first && pointer_get(owner, part) != NULL)) {
            *last = '/';
            break;
        }
    }
    return part;
}

/* What an operator keeps when it does follow an edit of that part is its default. */
static bool has_operator_acted(const struct renewal *renewal, const json_object *link)
{
    const json_object *links = doc_at(renewal->earlier, "links");
    const char *from = text_or(doc_string_at(link, "from"), "");
    AUTO_FREE char *part = part_new(renewal->subject->object, from);

    DOC_EACH_ITEM (other, doc_at(link, "fault") == NULL ? links : NULL) {
        const char *others_from = text_or(doc_string_at(other.value, "from"), "");
        AUTO_FREE char *others_part = part_new(renewal->subject->object, others_from);

        if (!text_equal(doc_string_at(other.value, "to"), THE_CHILD_ITSELF) &&
            (pointer_is_within(others_from, part) || pointer_is_within(from, others_part)) &&
            !find_source(renewal->subject, links, other.value).is_unchanged &&
            find_old_value(renewal->subject, other.value).fact == NULL) {
            return true;
        }
    }
    return false;
}

static bool is_lost(const struct renewal *renewal, const json_object *link,
                    const struct child *child, const struct leaf *leaf)
{
    bool may_be_meant =
        renewal->is_edited || (renewal->is_settling && doc_at(link, "fault") == NULL);

    /* One that was never there to the letter cannot be told from another way to write it. */
    return !may_be_meant && !kind_is(child->kind, KIND_POD) && !doc_true_at(link, "rewritten") &&
           !plain_is_commonplace(leaf->text);
}

static bool may_be_default(const json_object *link, const struct fact *fact)
{
    const char *from = text_or(doc_string_at(link, "from"), "");
    const char *value = fact->leaf->value;

    if (is_users_own(link, fact)) {
        return doc_true_at(link, "usual");
    }
    return doc_true_at(link, "usual") || plain_is_likely_default(value) ||
           (text_equal(value, "true") && !text_ends_with(from, "/hostNetwork"));
}

static const char *fault_of(const struct renewal *renewal, const json_object *link)
{
    const struct comparison *comparison = comparison_of(renewal->family);
    const struct child *child = history_find_child(renewal->family, link);
    struct source_now now = find_source(renewal->subject, doc_at(renewal->earlier, "links"), link);

    if (child == NULL || now.is_off ||
        (now.leaf != NULL && has_reached(comparison, now.leaf, link))) {
        return NULL;
    }
    const struct fact *old = find_old_value(renewal->subject, link).fact;
    if (now.is_unchanged) {
        return old == NULL && now.leaf != NULL && is_lost(renewal, link, child, now.leaf)
                   ? FAULT_LOST
                   : NULL;
    }
    if (old == NULL || is_explained(old, doc_string_at(link, "from")) ||
        (now.leaf != NULL ? fact_holds(old, now.leaf) : may_be_default(link, old))) {
        return NULL;
    }
    if (!is_users_own(link, old) && (has_operator_acted(renewal, link) ||
                                     (now.leaf != NULL && now.wish->setting == NULL &&
                                      comparison_has_arrived(comparison, now.wish, now.leaf)))) {
        return NULL;
    }
    return now.leaf != NULL ? FAULT_STALE : FAULT_LEFTOVER;
}

/* The engine of policy/links remembers a workload's pod fields, and numbers have their own rules.
 */
static bool is_worth_a_link(const struct match *match)
{
    const struct wish *wish = match->wish;

    if (wish->pod_field != NULL) {
        return kind_is(match->child->kind, KIND_POD) &&
               plain_rarity(match->leaf->text) != PLAIN_COMMON;
    }
    if (match->basis == AGREES_ELSEWHERE && (plain_rarity(match->leaf->text) == PLAIN_COMMON ||
                                             strstr(match->fact->usual_place, "elector") != NULL)) {
        return false;
    }
    return match->basis != DISAGREES && !text_equal(match->fact->usual_place, "/spec/replicas") &&
           wish->setting != KNOWN_VOLUME_SIZE && !leaf_is_secret(match->leaf) &&
           !kind_is(match->child->kind, KIND_CLAIM | KIND_AUTOSCALER) &&
           (match->basis != AGREES_IN_NAME || match->fact->source == NULL);
}

static void add_link(const struct renewal *renewal, const struct match *match)
{
    const struct subject *subject = renewal->subject;
    AUTO_FREE char *from = text_format("%s%s", match->wish->pointer, match->leaf->place);
    const struct leaf *had = match->fact->leaf;
    json_object *link = history_link_new(from, had->place, match->child);

    doc_set(link, "given", history_digest_new(subject, from, match->leaf->text));
    doc_set(link, "had", history_digest_new(subject, had->place, had->text));
    const json_object *earlier = history_find_link(doc_at(renewal->earlier, "links"), link);
    time_t children_at = doc_int_at(renewal->next, "childrenAt");
    if (earlier != NULL
            ? doc_true_at(earlier, "usual")
            : renewal->is_edited && subject->now - children_at >= LINKS_ACCIDENT_AFTER_S) {
        doc_set_bool(link, "usual", true);
    }
    if (match->basis == AGREES_IN_NAME) {
        doc_set_bool(link, "rewritten", true);
    }
    if (match->basis == AGREES_IN_NAME || match->basis == AGREES_IN_LIKE_NAME) {
        doc_set_bool(link, "usual", true);
    }
    renewal_add(renewal, link);
}

static bool is_broken_from(const json_object *links, const struct match *match)
{
    DOC_EACH_ITEM (link, links) {
        if (doc_at(link.value, "fault") != NULL && history_link_names(link.value, match->child) &&
            is_at(match->wish, match->leaf, doc_string_at(link.value, "from"))) {
            return true;
        }
    }
    return false;
}

void values_renew(const struct renewal *renewal)
{
    const struct comparison *comparison = comparison_of(renewal->family);
    size_t linked = 0;

    DOC_EACH_ITEM (link, doc_at(renewal->earlier, "links")) {
        const char *fault = text_equal(doc_string_at(link.value, "to"), THE_CHILD_ITSELF)
                                ? NULL
                                : fault_of(renewal, link.value);

        if (fault != NULL) {
            renewal_keep_broken(renewal, link.value, fault);
        }
    }
    for (size_t i = 0; i < comparison->count; i++) {
        const struct match *match = &comparison->matches[i];

        linked = i > 0 && match->leaf == comparison->matches[i - 1].leaf ? linked : 0;
        if (linked < MOST_LINKS_OF_A_VALUE && is_worth_a_link(match) &&
            !(match->basis == AGREES_IN_NAME &&
              is_broken_from(doc_at(renewal->next, "links"), match))) {
            add_link(renewal, match);
            linked++;
        }
    }
}

static void report_leftover(const struct subject *subject, const json_object *link,
                            struct match old, struct findings *out)
{
    const char *from = doc_string_at(link, "from");
    const struct leaf *leaf = old.fact->leaf;
    AUTO_FREE char *title = wording_title_new(leaf, leaf->place, old.fact->container);
    AUTO_FREE char *owner = subject_title(subject);
    AUTO_JSON json_object *found = wording_value_new(NULL, leaf);
    struct finding *finding =
        findings_add(out, subject, FINDING_VIOLATION, leaf->place,
                     "%s is still %.100s, but %s no longer has that in %s (the link is learned)",
                     title, text_or(doc_string(found), "as it was"), owner, from);

    /* An operator has defaults for fields, and seldom for the names that its user makes up. */
    finding->severity = is_users_own(link, old.fact) ? SEVERITY_MEDIUM : SEVERITY_LOW;
    family_blame(finding_set_values(finding, found, NULL), subject, old.child, from, BASIS_LEARNED);
}

void values_report(const struct subject *subject, const json_object *history, struct findings *out)
{
    DOC_EACH_ITEM (link, doc_at(history, "links")) {
        const char *fault = doc_string_at(link.value, "fault");
        const char *from = doc_string_at(link.value, "from");
        const char *to = doc_string_at(link.value, "to");

        if (fault == NULL || text_equal(to, THE_CHILD_ITSELF)) {
            continue;
        }
        struct match old = find_old_value(subject, link.value);
        struct source_now now = find_source(subject, doc_at(history, "links"), link.value);
        const struct child *child =
            old.child != NULL ? old.child : history_find_child(subject->family, link.value);

        if (child == NULL || family_waits_for_others(subject->family, child) ||
            family_dismisses(subject, child, from)) {
            continue;
        }
        if (now.leaf != NULL) {
            struct finding *finding = wording_report(
                subject, (struct shortfall){now.wish, now.leaf, child, old.fact, to, BASIS_LEARNED},
                out);

            /* Two of the owner's words may rightly become one of the program's. */
            if (finding != NULL && doc_true_at(link.value, "rewritten")) {
                finding->severity = SEVERITY_LOW;
            }
        } else if (old.fact != NULL && !wording_has_said(out, from, child)) {
            report_leftover(subject, link.value, old, out);
        }
    }
}
