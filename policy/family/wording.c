#include "policy/family/wording.h"

#include "base/json/pointer.h"
#include "model/object.h"
#include "model/plain_value.h"
#include "policy/links/schema.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyz0123456789.-"

enum {
    LONGEST_SHOWN_NAME = 63
};

static char *field_title_new(const char *place)
{
    AUTO_TEXT struct text title = {0};
    AUTO_TEXT struct text key = {0};

    while (pointer_next(&place, &key)) {
        if (text_matches_any(DOC_PATH("spec", "metadata", "data"), key.data) ||
            text_ends_with(title.data, "ontainers")) {
            text_truncate(&title, 0);
        } else {
            text_printf(&title, "%s%s", title.size > 0 ? "." : "",
                        key.data + (text_starts_with(key.data, "name=") ? strlen("name=") : 0));
        }
    }
    return text_steal(&title);
}

char *wording_title_new(const struct leaf *leaf, const char *place, const char *container)
{
    AUTO_FREE char *field = field_title_new(place);
    /* The name of a flag or a key is cut from a value, so it must look like no more than a name. */
    bool is_named = leaf->name[0] != '\0' &&
                    (text_starts_with(leaf->name, "--") || plain_may_be_shown(leaf->value));
    AUTO_FREE char *what = leaf->form == LEAF_VARIABLE ? text_format("variable %s", leaf->name)
                           : leaf->form == LEAF_FIELD || leaf->form == LEAF_ITEM_KEY
                               ? text_copy(field)
                               : text_format("%s in %s",
                                             is_named                  ? leaf->name
                                             : leaf->form == LEAF_WORD ? "an item"
                                                                       : "a line",
                                             field);

    return text_format("%s%s%s", what, container != NULL ? " of container " : "",
                       text_or(container, ""));
}

json_object *wording_value_new(const struct wish *wish, const struct leaf *leaf)
{
    /* Some resources have a credential where others have the name of one. */
    bool is_name = wish != NULL && wish->setting != NULL && (wish->setting->types & IS_NAME) != 0 &&
                   (wish->setting->values != NULL ||
                    (strlen(leaf->value) <= LONGEST_SHOWN_NAME &&
                     leaf->value[strspn(leaf->value, NAME_CHARACTERS)] == '\0'));
    bool is_bare_flag = leaf->form == LEAF_WORD && text_equal(leaf->name, leaf->text);

    return !leaf_is_secret(leaf) && !is_bare_flag && (is_name || plain_may_be_shown(leaf->value))
               ? doc_string_new(leaf->value)
               : NULL;
}

bool wording_has_said(const struct findings *findings, const char *from, const struct child *child)
{
    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *said = &findings->items[i];
        bool is_same_child =
            child == NULL ||
            (text_equal(doc_string_at(said->child, "kind"), child->kind_name) &&
             text_equal(doc_string_at(said->child, "name"), object_name(child->object)));

        if (said->from != NULL && is_same_child &&
            (pointer_is_within(said->from, from) || pointer_is_within(from, said->from))) {
            return true;
        }
    }
    return false;
}

struct finding *wording_report(const struct subject *subject, struct shortfall shortfall,
                               struct findings *out)
{
    const struct fact *fact = shortfall.fact;
    const char *from = shortfall.wish->pointer;

    if (family_dismisses(subject, shortfall.child,
                         shortfall.basis == BASIS_PROFILE ? NULL : from) ||
        wording_has_said(out, from, shortfall.child) ||
        (shortfall.basis == BASIS_INFERRED && schema_has_defaulted(subject, from))) {
        return NULL;
    }
    const char *place = fact != NULL ? fact->leaf->place : shortfall.place;
    AUTO_FREE char *owner = subject_title(subject);
    AUTO_FREE char *title = wording_title_new(fact != NULL ? fact->leaf : shortfall.leaf, place,
                                              fact != NULL ? fact->container : NULL);
    AUTO_JSON json_object *wanted = wording_value_new(shortfall.wish, shortfall.leaf);
    AUTO_JSON json_object *found =
        fact != NULL && wanted != NULL ? wording_value_new(shortfall.wish, fact->leaf) : NULL;
    AUTO_TEXT struct text problem = {0};

    if (wanted != NULL && (fact == NULL || found != NULL)) {
        text_printf(&problem, "%s is %.100s, but %s wants %.100s in %s", title,
                    text_or(doc_string(found), "absent"), owner, doc_string(wanted), from);
    } else {
        text_printf(&problem,
                    fact != NULL ? "%s is not what %s has in %s"
                                 : "%s is absent, but %s has it in %s",
                    title, owner, from);
    }
    if (shortfall.basis != BASIS_PROFILE) {
        text_printf(&problem, " (the link is %s)", finding_basis_name(shortfall.basis));
    }
    struct finding *finding =
        findings_add(out, subject, FINDING_VIOLATION, place, "%s", problem.data);
    return family_blame(finding_set_values(finding, found, wanted), subject, shortfall.child, from,
                        shortfall.basis);
}
