#include "model/pod_field.h"

#include "base/words.h"
#include "model/unordered.h"

const struct pod_field *pod_field_named(const char *key, size_t *prefix_size)
{
    for (const struct pod_field *field = pod_fields; field->name != NULL; field++) {
        const char *ending = NULL;

        for (size_t i = 0;
             ending == NULL && field->spellings != NULL && field->spellings[i] != NULL; i++) {
            ending = words_find_ending(key, field->spellings[i]);
        }
        ending = ending != NULL ? ending : words_find_ending(key, field->name);
        if (ending != NULL && prefix_size != NULL) {
            *prefix_size = (size_t)(ending - key);
        }
        if (ending != NULL) {
            return field;
        }
    }
    return NULL;
}

static size_t count_values(const json_object *value, size_t counted)
{
    DOC_EACH_MEMBER (member, value) {
        counted = counted > MOST_VALUES_IN_A_FIELD ? counted : count_values(member.value, counted);
    }
    DOC_EACH_ITEM (item, value) {
        counted = counted > MOST_VALUES_IN_A_FIELD ? counted : count_values(item.value, counted);
    }
    return counted + 1;
}

bool pod_field_is_small(const json_object *value)
{
    return count_values(value, 0) <= MOST_VALUES_IN_A_FIELD;
}

bool pod_field_read(const struct pod_field *field, const char *key, const json_object *value,
                    json_object **out)
{
    *out = NULL;
    return doc_is_empty(value) ||
           (pod_field_is_small(value) && field->read(field, key, value, out));
}

static json_object *parts_new(const json_object *value)
{
    json_object *parts = doc_array_new();

    DOC_EACH_MEMBER (member, value) {
        AUTO_JSON json_object *inner = parts_new(member.value);

        DOC_EACH_ITEM (each, inner) {
            json_object *part = doc_object_new();

            doc_set(part, member.key, doc_share(each.value));
            doc_append(parts, part);
        }
    }
    DOC_EACH_ITEM (item, value) {
        json_object *part = doc_array_new();

        doc_append(part, doc_share(item.value));
        doc_append(parts, part);
    }
    if (doc_count(value) == 0 && !doc_is_empty(value)) {
        doc_append(parts, doc_share(value));
    }
    return parts;
}

json_object *pod_field_parts_new(const json_object *value)
{
    return parts_new(pod_field_is_small(value) ? value : NULL);
}

static bool has_item(const struct pod_field *field, const json_object *list,
                     const json_object *wanted)
{
    DOC_EACH_ITEM (item, list) {
        if (field->item_contains != NULL ? field->item_contains(item.value, wanted)
                                         : pod_field_contains(field, item.value, wanted)) {
            return true;
        }
    }
    return false;
}

bool pod_field_contains(const struct pod_field *field, const json_object *found,
                        const json_object *wanted)
{
    if (doc_count(wanted) == 0) {
        return doc_is_empty(wanted) ||
               (found != NULL &&
                (field->scalar_contains != NULL ? field->scalar_contains(found, wanted)
                                                : doc_equal(found, wanted)));
    }
    /* One more of an expression's values lets in more nodes. */
    if (doc_string(doc_item(wanted, 0)) != NULL) {
        return unordered_equal(found, wanted);
    }
    DOC_EACH_MEMBER (member, wanted) {
        bool is_ignored =
            field->ignored_member != NULL && text_equal(member.key, field->ignored_member);

        if (!is_ignored && !pod_field_contains(field, doc_at(found, member.key), member.value)) {
            return false;
        }
    }
    DOC_EACH_ITEM (item, wanted) {
        if (!has_item(field, found, item.value)) {
            return false;
        }
    }
    return true;
}

bool pod_field_is_commonplace(const struct pod_field *field, const json_object *part)
{
    return field->is_commonplace != NULL && field->is_commonplace(part);
}

/* Takes the value, and gives what is left of it. */
static json_object *without(const struct pod_field *field, json_object *owned_value,
                            const json_object *part)
{
    AUTO_JSON json_object *value = owned_value;

    DOC_EACH_MEMBER (member, doc_object(value) != NULL ? part : NULL) {
        json_object *left = without(field, doc_share(doc_at(value, member.key)), member.value);

        if (left != NULL) {
            doc_set(value, member.key, left);
        } else {
            json_object_object_del(value, member.key);
        }
    }
    for (size_t i = doc_count(doc_array(value)); i-- > 0;) {
        AUTO_JSON json_object *alone = doc_array_new();

        doc_append(alone, doc_share(doc_item(value, i)));
        if (pod_field_contains(field, alone, part)) {
            json_object_array_del_idx(value, i, 1);
        }
    }
    return doc_count(value) > 0 ? STEAL(value) : NULL;
}

static void add_item(const struct pod_field *field, json_object *list, const json_object *wanted)
{
    DOC_EACH_ITEM (item, field->merge_key != NULL ? list : NULL) {
        if (doc_object(item.value) != NULL &&
            doc_equal(doc_at(item.value, field->merge_key), doc_at(wanted, field->merge_key))) {
            DOC_EACH_MEMBER (member, wanted) {
                doc_set(item.value, member.key, doc_copy(member.value));
            }
            return;
        }
    }
    doc_append(list, doc_copy(wanted));
}

/* Takes the value. Below `depth` it replaces: an affinity's old terms would still let nodes in. */
static json_object *with(const struct pod_field *field, json_object *owned_value,
                         const json_object *wanted, int depth)
{
    AUTO_JSON json_object *value = owned_value;

    if (pod_field_contains(field, value, wanted)) {
        return STEAL(value);
    }
    if (depth == 0 || doc_count(value) == 0 ||
        json_object_get_type(value) != json_object_get_type(wanted)) {
        return doc_copy(wanted);
    }
    DOC_EACH_MEMBER (member, wanted) {
        doc_set(value, member.key,
                with(field, doc_share(doc_at(value, member.key)), member.value, depth - 1));
    }
    DOC_EACH_ITEM (item, wanted) {
        if (!has_item(field, value, item.value)) {
            add_item(field, value, item.value);
        }
    }
    return STEAL(value);
}

json_object *pod_field_merged_new(const struct pod_field *field, const json_object *found,
                                  const json_object *dropped_parts, const json_object *wanted)
{
    json_object *value = doc_copy(found);

    DOC_EACH_ITEM (part, dropped_parts) {
        value = without(field, value, part.value);
    }
    return with(field, value, wanted, 2);
}

bool pod_field_fix(struct field_fix *fix)
{
    const struct pod_field *field = fix->field;

    fix->value = pod_field_merged_new(field, fix->found, fix->dropped_parts, fix->wanted);
    return (fix->wanted != NULL || pod_field_is(field, FIELD_PLACEMENT)) &&
           (field->finish_fix == NULL || field->finish_fix(fix));
}
