#include "policy/rules/settings/own_values.h"

#include "model/plain_value.h"
#include "policy/family/wording.h"

/* Where all the other entries of a map of options went, if that is one config file; or NULL. */
static const struct match *find_file_of_siblings(const struct asked *asked)
{
    const struct comparison *comparison = asked->comparison;
    const struct section *map = asked->wish->section->outer;
    const struct match *found = NULL;
    size_t arrived = 0;

    ARRAY_EACH (match, comparison->matches, comparison->count) {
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
static void check_option(const struct asked *asked, struct findings *out)
{
    const struct leaf *leaf = asked->wish->leaves.items;

    if (asked->wish->leaves.count != 1 || leaf->form != LEAF_FIELD ||
        !leaf_asks_for_something(leaf) || leaf_is_secret(leaf) ||
        strpbrk(strrchr(asked->wish->pointer, '/'), "._~") == NULL ||
        comparison_has_arrived(asked->comparison, asked->wish, leaf)) {
        return;
    }
    const struct match *sibling = find_file_of_siblings(asked);
    for (size_t i = 0; sibling != NULL && i < sibling->child->leaves.count; i++) {
        if (strcasestr(sibling->child->leaves.items[i].text, leaf->name) != NULL) {
            return;
        }
    }
    if (sibling != NULL) {
        struct leaf line = *leaf;

        line.form = LEAF_LINE;
        wording_report(asked->subject,
                       (struct shortfall){asked->wish, &line, sibling->child, NULL,
                                          sibling->fact->leaf->place, BASIS_INFERRED},
                       out);
    }
}

/* One that joins a list into a flag or a variable should join all of it. */
static void check_list(const struct asked *asked, struct findings *out)
{
    const struct comparison *comparison = asked->comparison;
    const struct leaves *leaves = &asked->wish->leaves;
    const struct match *joined = NULL;

    for (size_t i = 0; i < comparison->count && leaves->count > 1; i++) {
        const struct match *match = &comparison->matches[i];

        if (match->wish == asked->wish && match->basis == AGREES_IN_PLACE &&
            match->leaf->form == LEAF_WORD && match->leaf->name[0] == '\0') {
            joined = match;
        }
    }
    for (size_t i = 0; joined != NULL && i < leaves->count; i++) {
        if (plain_rarity(leaves->items[i].text) == PLAIN_RARE &&
            leaf_asks_for_something(&leaves->items[i]) &&
            !comparison_has_arrived(comparison, asked->wish, &leaves->items[i]) &&
            !family_waits_for_others(asked->family, joined->child)) {
            wording_report(asked->subject,
                           (struct shortfall){asked->wish, &leaves->items[i], joined->child,
                                              joined->fact, .basis = BASIS_INFERRED},
                           out);
        }
    }
}

void own_values_check(const struct subject *subject, struct findings *out)
{
    struct family *family = family_of(subject);
    const struct comparison *comparison = comparison_of(family);

    for (size_t i = 0; i < comparison->wishes.count; i++) {
        const struct wish *wish = &comparison->wishes.items[i];

        if (wish->setting == NULL && wish->pod_field == NULL && !wish->section->is_off) {
            check_option(&(struct asked){subject, family, comparison, .wish = wish}, out);
            check_list(&(struct asked){subject, family, comparison, .wish = wish}, out);
        }
    }
    for (size_t i = 0; i < comparison->count; i++) {
        const struct match *match = &comparison->matches[i];

        if (match->basis == DISAGREES && match->fact->source == NULL &&
            !comparison_has_arrived(comparison, match->wish, match->leaf) &&
            leaf_asks_for_something(match->leaf) && !leaf_is_secret(match->leaf) &&
            !family_waits_for_others(family, match->child)) {
            wording_report(subject,
                           (struct shortfall){match->wish, match->leaf, match->child, match->fact,
                                              .basis = BASIS_INFERRED},
                           out);
        }
    }
}
