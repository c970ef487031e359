#include "policy/family/edits.h"

#include "base/json/pointer.h"
#include "model/object.h"
#include "policy/family/comparison.h"
#include "policy/links/learned.h"

/* The record of these fields stands beside that of the kind's links. */
#define OF_FIELDS "/fields"

enum {
    MOST_FIELDS = 500,
    /* Two watches report an edit and its effect, in either order. */
    RACE_S = 2,
    LONGEST_WAIT_FOR_CHILDREN_S = 60,
};

static json_object *field_digests_new(const struct renewal *renewal)
{
    const struct wishes *wishes = &comparison_of(renewal->family)->wishes;
    json_object *fields = doc_object_new();

    for (size_t i = 0; i < wishes->count && wishes->count <= MOST_FIELDS; i++) {
        const struct wish *wish = &wishes->items[i];
        AUTO_TEXT struct text values = {0};

        ARRAY_EACH (leaf, wish->leaves.items, wish->leaves.count) {
            text_printf(&values, "%s %s\n", leaf->place, leaf_is_secret(leaf) ? "" : leaf->text);
        }
        doc_set(fields, wish->pointer,
                history_digest_new(renewal->subject, wish->pointer, text_string(&values)));
    }
    return fields;
}

static void append_changed(const json_object *fields, const json_object *others,
                           json_object *changed)
{
    DOC_EACH_MEMBER (field, fields) {
        if (!doc_equal(field.value, doc_at(others, field.key)) &&
            !doc_has_string(changed, field.key)) {
            doc_append(changed, doc_string_new(field.key));
        }
    }
}

static bool has_field_within(const json_object *fields, const char *pointer)
{
    DOC_EACH_MEMBER (field, fields) {
        if (pointer_is_within(field.key, pointer)) {
            return true;
        }
    }
    return false;
}

/* The outermost part that is new and holds all that changed, or a switch that was turned on. */
static char *added_part_new(const struct renewal *renewal, const json_object *changed)
{
    const char *first = text_or(doc_string(doc_item(changed, 0)), "");

    if (doc_count(changed) == 1 && doc_true(pointer_get(renewal->subject->object, first))) {
        return text_copy(first);
    }
    for (const char *end = first; *end != '\0';) {
        end += 1 + strcspn(end + 1, "/");
        AUTO_FREE char *part = text_format("%.*s", (int)(end - first), first);
        bool holds_all = !has_field_within(doc_at(renewal->earlier, "fields"), part);

        DOC_EACH_ITEM (pointer, changed) {
            holds_all = holds_all && pointer_is_within(doc_string(pointer.value), part);
        }
        /* A number, such as one of shards, has a default that may ask for as many. */
        if (holds_all &&
            !json_object_is_type(pointer_get(renewal->subject->object, first), json_type_int)) {
            return STEAL(part);
        }
    }
    return NULL;
}

/* With * for each item of a list, so that it holds for other owners. */
static char *general_pointer_new(const char *pointer)
{
    struct text general = {0};

    while (*pointer == '/') {
        size_t size = 1 + strcspn(pointer + 1, "/");
        bool is_item =
            memchr(pointer, '=', size) != NULL || strspn(pointer + 1, "0123456789") == size - 1;

        text_append_bytes(&general, is_item ? "/*" : pointer, is_item ? 2 : size);
        pointer += size;
    }
    return text_steal(&general);
}

static void note_reached(const struct renewal *renewal, const char *pointer)
{
    AUTO_FREE char *general = general_pointer_new(pointer);
    json_object *reached = doc_ensure_array(renewal->next, "reached");

    if (!doc_has_string(reached, general)) {
        doc_append(reached, doc_string_new(general));
    }
}

static void note_agreements(const struct renewal *renewal)
{
    const struct comparison *comparison = comparison_of(renewal->family);

    for (size_t i = 0; i < comparison->count; i++) {
        if (comparison->matches[i].basis == AGREES_IN_PLACE &&
            comparison->matches[i].wish->pod_field == NULL) {
            note_reached(renewal, comparison->matches[i].wish->pointer);
        }
    }
}

static json_object *edit_new(const struct renewal *renewal, const json_object *changed)
{
    const json_object *pending = doc_at(renewal->earlier, "edit");
    json_object *edit = doc_object_new();

    doc_set(
        edit, "before",
        doc_share(pending != NULL ? doc_at(pending, "before") : doc_at(renewal->earlier, "spec")));
    doc_set(edit, "fields", doc_share(changed));
    doc_set_int(edit, "at", renewal->subject->now);
    return edit;
}

void edits_renew(const struct renewal *renewal)
{
    const json_object *earlier = renewal->earlier;
    json_object *next = renewal->next;
    time_t now = renewal->subject->now;
    bool have_children_changed = !doc_equal(doc_at(earlier, "children"), doc_at(next, "children"));
    AUTO_JSON json_object *changed = doc_array_new();
    AUTO_JSON json_object *edit = doc_share(doc_at(earlier, "edit"));

    doc_set(next, "fields", field_digests_new(renewal));
    if (renewal->is_edited || have_children_changed) {
        note_agreements(renewal);
    }
    if (renewal->is_edited && !doc_is_empty(doc_at(earlier, "fields"))) {
        append_changed(doc_at(next, "fields"), doc_at(earlier, "fields"), changed);
        append_changed(doc_at(earlier, "fields"), doc_at(next, "fields"), changed);
        AUTO_FREE char *added = added_part_new(renewal, changed);
        doc_set_string(next, "added", added);
        bool is_undone = doc_equal(doc_at(edit, "before"), doc_at(next, "spec"));
        json_object_put(edit);
        edit = is_undone || doc_is_empty(changed) ? NULL : edit_new(renewal, changed);
    } else if (now - doc_int_at(next, "editedAt") < LONGEST_WAIT_FOR_CHILDREN_S) {
        doc_set_string(next, "added", doc_string_at(earlier, "added"));
    }
    bool is_followed = have_children_changed ||
                       (renewal->is_edited && now - doc_int_at(next, "childrenAt") < RACE_S);
    if (edit != NULL && !is_followed) {
        doc_set(next, "edit", STEAL(edit));
    } else if (doc_count(doc_at(edit, "fields")) == 1 && have_children_changed &&
               now - doc_int_at(edit, "at") < LONGEST_WAIT_FOR_CHILDREN_S) {
        note_reached(renewal, doc_string(doc_item(doc_at(edit, "fields"), 0)));
    }
}

static char *record_name_new(const struct subject *subject)
{
    return text_format("%s" OF_FIELDS, doc_string_at(subject->object, "kind"));
}

json_object *edits_reached_links_new(const struct subject *subject, const json_object *history)
{
    struct api_version api = object_api(subject->object);
    AUTO_FREE char *name = record_name_new(subject);
    json_object *links = doc_array_new();

    DOC_EACH_ITEM (pointer, doc_at(history, "reached")) {
        json_object *link = doc_object_new();

        doc_set_string(link, "group", api.group);
        doc_set_string(link, "owner", name);
        doc_set(link, "from", doc_share(pointer.value));
        doc_append(links, link);
    }
    return links;
}

bool edits_has_reached_before(const struct subject *subject, const char *pointer)
{
    struct api_version api = object_api(subject->object);
    AUTO_FREE char *name = record_name_new(subject);
    AUTO_FREE char *general = general_pointer_new(pointer);
    AUTO_JSON json_object *record = lookup_links_new(subject->lookup, api.group, name);

    DOC_EACH_ITEM (link, doc_at(record, LINKS_KEY)) {
        if (text_equal(doc_string_at(link.value, "from"), general)) {
            return true;
        }
    }
    return false;
}
