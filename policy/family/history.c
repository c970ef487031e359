#include "policy/family/history.h"

#include "base/digest.h"
#include "policy/config/link.h"

json_object *history_digest_new(const struct subject *subject, const char *topic, const char *text)
{
    AUTO_FREE char *owner = link_owner_key_new(subject->object);
    AUTO_FREE char *salted = text_format("%s\n%s\n%s", owner, topic, text);
    struct digest digest = digest_of(salted);

    digest.hex[8] = '\0';
    return doc_string_new(digest.hex);
}

bool history_digest_is(const json_object *digest, const struct subject *subject, const char *topic,
                       const char *text)
{
    AUTO_JSON json_object *present = history_digest_new(subject, topic, text);

    return doc_equal(digest, present);
}

json_object *history_link_new(const char *from, const char *to, const struct child *child)
{
    json_object *link = doc_object_new();

    doc_set_string(link, "from", from);
    doc_set_string(link, "to", to);
    doc_set_string(link, "kind", child->kind_name);
    doc_set_string(link, "name", child->pattern);
    return link;
}

bool history_link_names(const json_object *link, const struct child *child)
{
    return text_equal(doc_string_at(link, "name"), child->pattern) &&
           text_equal(doc_string_at(link, "kind"), child->kind_name);
}

const struct child *history_find_child(const struct family *family, const json_object *link)
{
    const char *name = doc_string_at(link, "name");

    ARRAY_EACH (child, family->children, family->count) {
        if (text_equal(name, child->pattern) && history_link_names(link, child)) {
            return child;
        }
    }
    return NULL;
}

const json_object *history_find_link(const json_object *links, const json_object *link)
{
    DOC_EACH_ITEM (known, links) {
        const char *const *key = DOC_PATH("from", "name", "to", "kind", "given");

        while (*key != NULL && doc_equal(doc_at(known.value, *key), doc_at(link, *key))) {
            key++;
        }
        if (*key == NULL) {
            return known.value;
        }
    }
    return NULL;
}

void renewal_add(const struct renewal *renewal, json_object *owned_link)
{
    AUTO_JSON json_object *link = owned_link;
    json_object *links = doc_ensure_array(renewal->next, "links");

    if (names_can_list(doc_string_at(link, "name")) && doc_count(links) < MOST_LINKS_OF_AN_OWNER &&
        history_find_link(links, link) == NULL) {
        doc_append(links, STEAL(link));
    }
}

void renewal_keep_broken(const struct renewal *renewal, const json_object *link, const char *fault)
{
    json_object *broken = doc_copy(link);

    doc_set_string(broken, "fault", fault);
    renewal_add(renewal, broken);
}
