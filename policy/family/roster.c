#include "policy/family/roster.h"

#include <ctype.h>

#include "base/json/pointer.h"
#include "policy/config/link.h"
#include "policy/family/comparison.h"
#include "policy/links/vocabulary.h"

static bool is_of_presence(const json_object *link)
{
    return text_equal(doc_string_at(link, "to"), THE_CHILD_ITSELF) &&
           text_equal(doc_string_at(link, "from"), WHOLE_SPEC);
}

/* Pods come and go, as nodes do, claims are kept on purpose, and an autoscaler may be the user's.
 */
static bool is_on_the_roster(const struct child *child)
{
    const json_object *pod = kind_pod(child->kind, child->object);
    bool is_for_one_node = doc_at(pod, "nodeName") != NULL ||
                           doc_at(pod, "nodeSelector", "kubernetes.io/hostname") != NULL;

    return !kind_is(child->kind, KIND_POD | KIND_CLAIM | KIND_AUTOSCALER) && !is_for_one_node;
}

/* A name that ends in a hash or a colour is one of a series. */
static bool has_a_lasting_name(const struct child *child)
{
    const char *dash = strrchr(child->pattern, '-');
    const char *last = dash != NULL ? dash + 1 : "";
    bool is_hash = strlen(last) >= 5 && strpbrk(last, "0123456789") != NULL;

    return !is_hash && !text_equal(last, "blue") && !text_equal(last, "green") &&
           doc_at(child->object, "metadata", "generateName") == NULL;
}

static const json_object *presence_of(const json_object *history, const struct child *child)
{
    DOC_EACH_ITEM (link, doc_at(history, "links")) {
        if (history_link_names(link.value, child) && is_of_presence(link.value)) {
            return link.value;
        }
    }
    return NULL;
}

static bool is_newcomer(const struct renewal *renewal, const struct child *child)
{
    return is_on_the_roster(child) && has_a_lasting_name(child) &&
           presence_of(renewal->earlier, child) == NULL;
}

/* Files are seldom all that there is, so they must hold most of what was known, and of its kind. */
static bool are_files_telling(const struct renewal *renewal, const json_object *link)
{
    const struct family *family = renewal->family;
    const char *kind = doc_string_at(link, "kind");
    bool has_kind = text_matches_any(DOC_PATH("Deployment", "StatefulSet", "DaemonSet"), kind);
    int balance = 0;

    for (size_t i = 0; i < family->count; i++) {
        has_kind |= text_equal(family->children[i].kind_name, kind);
    }
    DOC_EACH_ITEM (known, doc_at(renewal->earlier, "links")) {
        if (is_of_presence(known.value)) {
            balance += history_find_child(family, known.value) != NULL ? 1 : -1;
        }
    }
    return has_kind && balance >= 0;
}

static bool is_missing(const struct renewal *renewal, const json_object *link)
{
    const struct family *family = renewal->family;

    if (history_find_child(family, link) != NULL || renewal->is_edited ||
        (renewal->is_settling && doc_at(link, "fault") == NULL) ||
        (renewal->subject->lookup->is_offline && !are_files_telling(renewal, link))) {
        return false;
    }
    for (size_t i = 0; i < family->count; i++) {
        if (text_equal(family->children[i].kind_name, doc_string_at(link, "kind")) &&
            is_newcomer(renewal, &family->children[i])) {
            return false;
        }
    }
    return family_can_list(family, doc_string_at(link, "kind"));
}

/* Whether the owner still has what a child was seen to belong to. */
static bool is_still_asked_for(const struct subject *subject, const json_object *link)
{
    const char *from = doc_string_at(link, "from");
    const json_object *value = pointer_get(subject->object, from);

    if (doc_string(value) != NULL && doc_at(link, "had") != NULL) {
        return history_digest_is(doc_at(link, "had"), subject, from, doc_string(value));
    }
    return value != NULL && !vocabulary_is_removed(value) &&
           (doc_true(value) || !json_object_is_type(value, json_type_boolean));
}

static void add_belonging(const struct renewal *renewal, const char *from, const char *word,
                          const struct child *child)
{
    json_object *link = history_link_new(from, THE_CHILD_ITSELF, child);

    if (word != NULL) {
        doc_set(link, "had", history_digest_new(renewal->subject, from, word));
    }
    renewal_add(renewal, link);
}

/* Whether the section says that there is to be such a child, and not only what it is to be like. */
static bool asks_for(const struct renewal *renewal, const struct wishes *wishes,
                     const struct section *section, const struct child *child)
{
    bool is_on_request = kind_is(child->kind, KIND_ON_REQUEST);

    if (section->is_item) {
        return is_on_request && text_equal(section->name, object_name(child->object));
    }
    return (vocabulary_is_switched_on(section->value) ||
            (is_on_request && child->kind->template == NULL &&
             !text_equal(child->kind_name, "NetworkPolicy") &&
             doc_object(section->value) != NULL)) &&
           section_stands_for(renewal->family, wishes, section, child, NULL);
}

static void add_named_belongings(const struct renewal *renewal, const struct child *child)
{
    const struct wishes *wishes = &comparison_of(renewal->family)->wishes;

    for (size_t i = 0; i < wishes->section_count; i++) {
        const struct section *section = wishes->sections[i];
        const char *word = doc_string(section->value);

        if (section->is_off) {
            continue;
        }
        if (word != NULL
                ? kind_is(child->kind, KIND_ON_REQUEST) && text_equal(word, child->kind_name)
                : asks_for(renewal, wishes, section, child)) {
            add_belonging(renewal, section->pointer, word, child);
        }
    }
}

static bool belongs_to_anything(const json_object *history, const struct child *child)
{
    DOC_EACH_ITEM (link, doc_at(history, "links")) {
        if (history_link_names(link.value, child) && !is_of_presence(link.value) &&
            text_equal(doc_string_at(link.value, "to"), THE_CHILD_ITSELF)) {
            return true;
        }
    }
    return false;
}

static void renew_belongings(const struct renewal *renewal, bool that_hold)
{
    DOC_EACH_ITEM (link, doc_at(renewal->earlier, "links")) {
        const struct child *child = text_equal(doc_string_at(link.value, "to"), THE_CHILD_ITSELF) &&
                                            !is_of_presence(link.value)
                                        ? history_find_child(renewal->family, link.value)
                                        : NULL;

        if (child == NULL || is_still_asked_for(renewal->subject, link.value) != that_hold) {
            continue;
        }
        if (that_hold) {
            json_object *whole = doc_copy(link.value);

            json_object_object_del(whole, "fault");
            renewal_add(renewal, whole);
        } else if (!belongs_to_anything(renewal->next, child)) {
            renewal_keep_broken(renewal, link.value, FAULT_LEFT_BEHIND);
        }
    }
}

void roster_renew(const struct renewal *renewal)
{
    const struct family *family = renewal->family;
    const char *added = doc_string_at(renewal->next, "added");

    DOC_EACH_ITEM (link, doc_at(renewal->earlier, "links")) {
        if (is_of_presence(link.value) && is_missing(renewal, link.value)) {
            renewal_keep_broken(renewal, link.value, FAULT_MISSING);
        }
    }
    ARRAY_EACH (child, family->children, family->count) {
        if (!is_on_the_roster(child) || !has_a_lasting_name(child)) {
            continue;
        }
        json_object *link = history_link_new(WHOLE_SPEC, THE_CHILD_ITSELF, child);
        doc_set(link, "had", doc_share(doc_at(renewal->next, "spec")));
        renewal_add(renewal, link);
        add_named_belongings(renewal, child);
        if (added != NULL && renewal->earlier != NULL && is_newcomer(renewal, child)) {
            add_belonging(renewal, added, NULL, child);
        }
    }
    renew_belongings(renewal, true);
    renew_belongings(renewal, false);
}
