#include "report/survey/learn_family.h"

#include "policy/config/link.h"

static json_object *list_of_one_new(const json_object *item)
{
    json_object *list = doc_array_new();

    doc_append(list, doc_share(item));
    return list;
}

static json_object *printed_new(const json_object *link)
{
    json_object *printed = doc_object_new();

    doc_set(printed, "from", doc_share(doc_at(link, "from")));
    doc_set(printed, "to", doc_share(doc_at(link, "to")));
    doc_set(printed, "kinds", list_of_one_new(doc_at(link, "kind")));
    doc_set(printed, "names", list_of_one_new(doc_at(link, "name")));
    doc_set_bool(printed, "tentative", true);
    return printed;
}

static char *id_new(const char *owner_kind_name, const json_object *general)
{
    return text_format("%s %s", owner_kind_name, doc_print(general));
}

/* What each owner was seen to have, for the link that is added unless it is there. */
static json_object *seen_of(const char *owner_kind_name, json_object *general, json_object *links,
                            json_object *printed)
{
    AUTO_FREE char *id = id_new(owner_kind_name, general);

    if (doc_at(printed, id) == NULL) {
        doc_set(printed, id, doc_share(general));
        doc_append(links, doc_share(general));
    }
    return doc_ensure_object(doc_at(printed, id), "seen");
}

void learn_family_links(const struct subject *subject, const json_object *history,
                        json_object *links, json_object *printed)
{
    AUTO_FREE char *owner = link_owner_key_new(subject->object);

    DOC_EACH_ITEM (link, doc_at(history, "links")) {
        AUTO_JSON json_object *general = printed_new(link.value);
        json_object *seen = doc_object_new();

        for (const char *const *key = DOC_PATH("given", "had", "rewritten", "usual"); *key != NULL;
             key++) {
            if (doc_at(link.value, *key) != NULL) {
                doc_set(seen, *key, doc_share(doc_at(link.value, *key)));
            }
        }
        doc_append(
            doc_ensure_array(
                seen_of(doc_string_at(subject->object, "kind"), general, links, printed), owner),
            seen);
    }
}

bool learn_family_merge(const char *owner_kind_name, const json_object *link,
                        const json_object *its_printed, json_object *links, json_object *printed)
{
    AUTO_JSON json_object *general = doc_shallow_copy(link);

    json_object_object_del(general, "seen");
    AUTO_FREE char *id = id_new(owner_kind_name, general);
    if (doc_at(its_printed, id) != link) {
        return false;
    }
    json_object *seen = seen_of(owner_kind_name, general, links, printed);
    DOC_EACH_MEMBER (owner, doc_at(link, "seen")) {
        doc_set(seen, owner.key, doc_share(owner.value));
    }
    return true;
}
