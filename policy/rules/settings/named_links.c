#include "policy/rules/settings/named_links.h"

#include "base/json/pointer.h"
#include "model/plain_value.h"
#include "policy/config/config.h"
#include "policy/family/wording.h"

/* A list's items may have other indexes in the child, so only their last keys must agree. */
static bool is_in_place(const struct link *link, const struct leaf *leaf, const struct fact *fact)
{
    return pointer_is_within(fact->leaf->place, link->place) &&
           (leaf->place[0] == '\0' || text_equal(leaf->name, fact->leaf->name));
}

static void check_child(const struct subject *subject, const struct link *link,
                        const struct wish *wish, const struct child *child, struct findings *out)
{
    ARRAY_EACH (leaf, wish->leaves.items, wish->leaves.count) {
        AUTO_FREE char *place = text_format("%s%s", link->place, leaf->place);
        const struct fact *instead = NULL;
        /* The API server leaves these out. */
        bool holds = text_matches_any(DOC_PATH("", "0", "false"), leaf->text) &&
                     pointer_get(child->object, place) == NULL;

        for (size_t i = 0; i < child->leaves.count && !holds; i++) {
            const struct fact *fact = &child->facts[i];

            holds = is_in_place(link, leaf, fact) &&
                    (fact_holds(fact, leaf) || plain_is_within(leaf->text, fact->leaf->text));
            instead = text_equal(fact->leaf->place, place) && fact->leaf->form <= LEAF_VARIABLE
                          ? fact
                          : instead;
        }
        if (!holds) {
            wording_report(
                subject, (struct shortfall){wish, leaf, child, instead, place, BASIS_PROFILE}, out);
            return;
        }
    }
}

static void check_link(const struct subject *subject, const struct link *link, struct findings *out)
{
    const struct family *family = family_of(subject);
    struct wish wish = {.pointer = link->from};

    leaves_add(&wish.leaves, pointer_get(subject->object, link->from), "",
               strrchr(link->from, '/') + 1);
    for (size_t i = 0; i < family->count; i++) {
        const struct child *child = &family->children[i];

        if (names_match(&link->kinds, child->kind_name) &&
            link_names_child(link, object_name(child->object), object_name(subject->object))) {
            check_child(subject, link, &wish, child, out);
        }
    }
    leaves_done(&wish.leaves);
}

void named_links_check(const struct subject *subject, struct findings *out)
{
    PROFILES_EACH (profile, subject->config, subject->object) {
        ARRAY_EACH (link, profile->place_links.items, profile->place_links.count) {
            check_link(subject, link, out);
        }
    }
}
