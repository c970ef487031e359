#include "state/links.h"

#include "base/json/skim.h"
#include "policy/links/learned.h"

enum lookup_status stored_links_get(const struct state *state, const struct object_key *key,
                                    json_object **out)
{
    AUTO_FREE char *name = key_print(key);

    *out = skim_tree_new(state_get(state, name));
    return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
}

static void add(struct state *state, const json_object *link, time_t now, struct changes *changes)
{
    struct object_key key = {OWN_GROUP, NULL, LINKS_KIND, doc_string_at(link, "group"),
                             doc_string_at(link, "owner")};
    AUTO_FREE char *name = key_print(&key);
    AUTO_FREE char *before = text_copy(state_get(state, name));
    AUTO_JSON json_object *record = skim_tree_new(text_or(before, "{}"));
    json_object *links = doc_object(record) != NULL ? doc_ensure_array(record, LINKS_KEY) : NULL;

    DOC_EACH_ITEM (known, links) {
        if (doc_equal(known.value, link)) {
            return;
        }
    }
    /* Each change has the kind's workloads judged again, and those that still exist add their links
     * anew. With no pause, more of them than fit would push each other out for ever. */
    if (doc_count(links) >= MOST_LINKS_OF_A_KIND &&
        now - doc_int_at(record, "pruned") >= LINKS_PRUNE_EVERY_S) {
        json_object_array_del_idx(links, 0, MOST_LINKS_OF_A_KIND / 4);
        doc_set_int(record, "pruned", now);
    }
    if (links != NULL && doc_count(links) < MOST_LINKS_OF_A_KIND) {
        doc_append(links, doc_share(link));
        state_put(state, name, before, doc_print(record));
        changes_note(changes, name, NULL);
    }
}

void stored_links_add(struct state *state, const struct subject *subject, struct changes *changes)
{
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};

    DOC_EACH_ITEM (link, subject->links) {
        AUTO_JSON json_object *general = subject->family != NULL
                                             ? doc_share(link.value)
                                             : learned_for_kind_new(&lineage, link.value);

        if (general != NULL && !learned_is_tentative(general)) {
            add(state, general, subject->now, changes);
        }
    }
}
