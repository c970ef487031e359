#include "model/tolerations.h"

bool catch_all_is(const json_object *toleration)
{
    return text_is_empty(doc_string_at(toleration, "key")) &&
           text_equal(doc_string_at(toleration, "operator"), "Exists") &&
           text_is_empty(doc_string_at(toleration, "effect")) &&
           doc_at(toleration, "tolerationSeconds") == NULL;
}

bool catch_all_in(const json_object *tolerations)
{
    DOC_EACH_ITEM (item, tolerations) {
        if (catch_all_is(item.value)) {
            return true;
        }
    }
    return false;
}

json_object *catch_all_new(void)
{
    json_object *toleration = doc_object_new();

    doc_set_string(toleration, "operator", "Exists");
    return toleration;
}

json_object *catch_all_removed(const json_object *tolerations)
{
    json_object *others = doc_array_new();

    DOC_EACH_ITEM (item, tolerations) {
        if (!catch_all_is(item.value)) {
            doc_append(others, doc_share(item.value));
        }
    }
    return others;
}
