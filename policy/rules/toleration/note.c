#include "policy/rules/toleration/note.h"

#include "base/json/skim.h"
#include "model/unordered.h"

static bool is_list_of_additions(const json_object *list)
{
    DOC_EACH_ITEM (item, list) {
        if (doc_object(item.value) == NULL) {
            return false;
        }
        DOC_EACH_MEMBER (member, item.value) {
            if (doc_string(member.value) == NULL) {
                return false;
            }
        }
    }
    return doc_array(list) != NULL && doc_count(list) <= MOST_TOLERATIONS;
}

json_object *note_read_new(const json_object *workload)
{
    AUTO_JSON json_object *noted =
        skim_tree_new(object_annotation(workload, ADDED_TOLERATIONS_ANNOTATION));

    return is_list_of_additions(noted) ? STEAL(noted) : NULL;
}

json_object *note_withdrawn_new(const json_object *workload)
{
    AUTO_JSON json_object *lists =
        skim_tree_new(object_annotation(workload, WITHDRAWN_TOLERATIONS_ANNOTATION));

    DOC_EACH_ITEM (list, lists) {
        if (!is_list_of_additions(list.value)) {
            return NULL;
        }
    }
    return doc_array(lists) != NULL && doc_count(lists) <= MOST_WITHDRAWN ? STEAL(lists) : NULL;
}

/* Additions stand at the end, or ahead of the first toleration with a time limit. */
static bool stand_in_place(const json_object *list, const json_object *additions)
{
    size_t end = 0;

    while (end < doc_count(list) && !toleration_is_timed(doc_item(list, end))) {
        end++;
    }
    if (end < doc_count(additions)) {
        return false;
    }
    DOC_EACH_ITEM (item, additions) {
        if (!unordered_items_equal(item.value,
                                   doc_item(list, end - doc_count(additions) + item.index))) {
            return false;
        }
    }
    return true;
}

bool note_is_back(const json_object *list, const json_object *noted, const json_object *former)
{
    return stand_in_place(list, former) && !unordered_subset(former, noted) &&
           (unordered_subset(noted, former) || !unordered_subset(noted, list));
}

json_object *note_back_at(const json_object *list, const json_object *noted,
                          const json_object *withdrawn)
{
    json_object *longest = NULL;

    DOC_EACH_ITEM (former, withdrawn) {
        if (doc_count(former.value) > doc_count(longest) &&
            note_is_back(list, noted, former.value)) {
            longest = former.value;
        }
    }
    return longest;
}

json_object *note_additions_new(const struct kind *kind, const json_object *workload)
{
    AUTO_JSON json_object *noted = note_read_new(workload);
    AUTO_JSON json_object *withdrawn = note_withdrawn_new(workload);
    json_object *back =
        note_back_at(doc_array_at(kind_pod(kind, workload), "tolerations"), noted, withdrawn);

    return back != NULL ? doc_share(back) : STEAL(noted);
}
