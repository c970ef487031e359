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

void learn_family_links(const struct subject *subject, const json_object *history,
                        json_object *links, json_object *printed)
{
    AUTO_FREE char *owner = link_owner_key_new(subject->object);

    DOC_EACH_ITEM (link, doc_at(history, "links")) {
        AUTO_JSON json_object *general = printed_new(link.value);
        AUTO_FREE char *id =
            text_format("%s %s", doc_string_at(subject->object, "kind"), doc_print(general));
        json_object *seen = doc_object_new();

        if (doc_at(printed, id) == NULL) {
            doc_set(printed, id, doc_share(general));
            doc_append(links, doc_share(general));
        }
        for (const char *const *key = DOC_PATH("given", "had", "rewritten", "usual"); *key != NULL;
             key++) {
            if (doc_at(link.value, *key) != NULL) {
                doc_set(seen, *key, doc_share(doc_at(link.value, *key)));
            }
        }
        doc_append(doc_ensure_array(doc_ensure_object(doc_at(printed, id), "seen"), owner), seen);
    }
}
