#include "policy/links/schema.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/pointer.h"

enum {
    MOST_TYPOS = 2,
    LONGEST_NAME = 256,
};

static bool takes_anything(const json_object *schema)
{
    return doc_true_at(schema, "x-kubernetes-preserve-unknown-fields") ||
           doc_true_at(schema, "additionalProperties");
}

static bool can_hold(const json_object *schema, const struct pod_field *field)
{
    const char *type = doc_string_at(schema, "type");
    const json_object *item_members = doc_at(schema, "items", "properties");

    if (!text_equal(type, json_type_to_name(field->type))) {
        return type == NULL ||
               (text_equal(type, "object") && pod_field_is(field, FIELD_MAY_BE_MAP));
    }
    if (field->hallmark != NULL) {
        return doc_is_empty(item_members)
                   ? !text_equal(doc_string_at(schema, "items", "type"), "string")
                   : doc_at(item_members, field->hallmark) != NULL;
    }
    /* A map with no known members is one of strings. */
    return field->type != json_type_object || field->members != NULL ||
           (doc_is_empty(doc_at(schema, "properties")) &&
            text_equal(text_or(doc_string_at(schema, "additionalProperties", "type"), "string"),
                       "string"));
}

enum verdict {
    VERDICT_FITS,
    VERDICT_OPEN, /* the schema does not say, or takes any name at some step */
    VERDICT_MISSING,
    VERDICT_OTHER_TYPE,
};

/* Whether the step is such as "name=web", with a member that the list's items cannot have. */
static bool selects_by_unknown_key(const json_object *items, const char *step)
{
    AUTO_FREE char *member = text_format("%.*s", (int)strcspn(step, "="), step);

    return strchr(step, '=') != NULL && !doc_is_empty(doc_at(items, "properties")) &&
           !takes_anything(items) && doc_at(items, "properties", member) == NULL;
}

static enum verdict follow(const json_object *schema, const char *pointer,
                           const struct pod_field *field)
{
    AUTO_TEXT struct text key = {0};
    enum verdict at_best = VERDICT_FITS;

    while (schema != NULL && pointer_next(&pointer, &key)) {
        bool is_list = text_equal(doc_string_at(schema, "type"), "array");
        const json_object *inner = is_list ? doc_object_at(schema, "items")
                                           : doc_object_at(schema, "properties", key.data);

        if (is_list && selects_by_unknown_key(inner, key.data)) {
            return VERDICT_MISSING;
        }
        at_best = is_list || inner == NULL ? VERDICT_OPEN : at_best;
        inner = inner != NULL ? inner : doc_object_at(schema, "additionalProperties");
        if (inner == NULL && !takes_anything(schema) && !text_equal(key.data, "metadata")) {
            return VERDICT_MISSING;
        }
        schema = text_equal(key.data, "metadata") ? NULL : inner;
    }
    return schema == NULL ? VERDICT_OPEN : can_hold(schema, field) ? at_best : VERDICT_OTHER_TYPE;
}

struct search {
    const char *wanted;
    const struct pod_field *field;
    char *nearest;
    size_t distance;
};

static void consider(struct search *search, const char *pointer)
{
    size_t distance = text_distance(search->wanted, pointer);

    if (search->nearest == NULL || distance < search->distance) {
        free(search->nearest);
        search->nearest = text_copy(pointer);
        search->distance = distance;
    }
}

static void search_schema(struct search *search, const json_object *schema, const char *pointer)
{
    DOC_EACH_MEMBER (property, doc_at(schema, "properties")) {
        AUTO_FREE char *child = pointer_join(pointer, property.key);

        if (can_hold(property.value, search->field) &&
            (pod_field_named(property.key, NULL) == search->field ||
             text_distance(search->wanted, child) <= MOST_TYPOS)) {
            consider(search, child);
        } else if (strlen(child) < LONGEST_NAME) {
            search_schema(search, property.value, child);
        }
    }
}

/* Tries each item of a list in place of a step, such as "id=web", that picks none. */
static void search_items(struct search *search, const json_object *list, const char *before,
                         const char *step, const char *rest)
{
    AUTO_FREE char *member = text_format("%.*s", (int)strcspn(step, "="), step);

    DOC_EACH_ITEM (item, list) {
        const char *name = doc_string_at(item.value, member);

        if (name == NULL || strlen(name) >= LONGEST_NAME ||
            doc_is_empty(pointer_get(item.value, rest))) {
            continue;
        }
        AUTO_FREE char *selector = text_format("%s=%s", member, name);
        AUTO_FREE char *to_item = pointer_join(before, selector);
        AUTO_FREE char *pointer = text_format("%s%s", to_item, rest);
        if (text_distance(step, selector) <= MOST_TYPOS) {
            consider(search, pointer);
        }
    }
}

/* Where the schema is open, the owner itself may show the field that was meant. The steps that lead
 * somewhere in it have no typo. */
static void search_owner(struct search *search, const json_object *owner)
{
    AUTO(owner_fields_done) struct owner_fields fields = owner_fields_of(owner);
    AUTO_TEXT struct text key = {0};
    const char *rest = search->wanted;
    const json_object *reached = owner;
    int sound_size = 0;

    while (pointer_next(&rest, &key) && pointer_step(reached, key.data) != NULL) {
        reached = pointer_step(reached, key.data);
        sound_size = (int)(rest - search->wanted);
    }
    AUTO_FREE char *sound = text_format("%.*s", sound_size, search->wanted);
    search_items(search, reached, sound, text_string(&key), rest);
    for (size_t i = 0; i < fields.count; i++) {
        if (fields.items[i].field == search->field && fields.items[i].value != NULL &&
            strlen(fields.items[i].pointer) < LONGEST_NAME &&
            text_starts_with(fields.items[i].pointer, sound) &&
            fields.items[i].pointer[sound_size] == '/' &&
            text_distance(search->wanted, fields.items[i].pointer) <= MOST_TYPOS) {
            consider(search, fields.items[i].pointer);
        }
    }
}

static const json_object *schema_of_version(const json_object *crd, const char *version)
{
    DOC_EACH_ITEM (item, doc_at(crd, "spec", "versions")) {
        if (text_equal(doc_string_at(item.value, "name"), version)) {
            return doc_object_at(item.value, "schema", "openAPIV3Schema");
        }
    }
    return NULL;
}

char *schema_pointer_fault_new(const struct subject *subject, const struct owner *owner,
                               const char *pointer, const struct pod_field *field)
{
    struct api_version api = object_api(owner->object);
    const char *kind = doc_string_at(owner->reference, "kind");
    struct search search = {pointer, .field = field};
    AUTO_JSON json_object *crd = NULL;

    if (!doc_is_empty(pointer_get(owner->object, pointer))) {
        return NULL;
    }
    lookup_schema(subject->lookup, api.group, kind, &crd);
    const json_object *schema = schema_of_version(crd, api.version);
    enum verdict verdict = follow(schema, pointer, field);
    if (verdict == VERDICT_OPEN && pointer_get(owner->object, pointer) == NULL) {
        search_owner(&search, owner->object);
    } else if (verdict > VERDICT_OPEN) {
        search_schema(&search, schema, "");
    }
    /* The schema has no names for a list's items. */
    if (verdict == VERDICT_MISSING && strchr(pointer, '=') != NULL) {
        search_owner(&search, owner->object);
    }
    AUTO_FREE char *nearest = search.nearest;
    if (verdict == VERDICT_OPEN && nearest != NULL) {
        return text_format("%s has no %s, but it has %s", owner->title, pointer, nearest);
    }
    if (verdict <= VERDICT_OPEN) {
        return NULL;
    }
    AUTO_FREE char *aside =
        nearest != NULL ? text_format(" (the nearest field is %s)", nearest) : NULL;
    return verdict == VERDICT_MISSING
               ? text_format("the schema of %s has no %s%s", kind, pointer, text_or(aside, ""))
               : text_format("by the schema of %s, %s is not %s%s", kind, pointer, field->type_name,
                             text_or(aside, ""));
}

bool schema_has_defaulted(const struct subject *subject, const char *pointer)
{
    struct api_version api = object_api(subject->object);
    const json_object *value = pointer_get(subject->object, pointer);
    AUTO_JSON json_object *crd = NULL;
    AUTO_TEXT struct text key = {0};

    lookup_schema(subject->lookup, api.group, doc_string_at(subject->object, "kind"), &crd);
    const json_object *schema = schema_of_version(crd, api.version);
    while (schema != NULL && pointer_next(&pointer, &key)) {
        schema = doc_at(schema, "items") != NULL ? doc_at(schema, "items")
                                                 : doc_at(schema, "properties", key.data);
        if (value != NULL && doc_equal(pointer_get(doc_at(schema, "default"), pointer), value)) {
            return true;
        }
    }
    return false;
}

const struct profile *schema_find_misspelt(const struct subject *subject,
                                           const struct ancestor *ancestor)
{
    const struct config *config = subject->config;

    for (size_t i = 0; i < config->profile_count && !config->profiles[i].built_in; i++) {
        const struct profile *profile = &config->profiles[i];
        const char *group = text_or(profile->owner_group, ancestor->api.group);

        if (profile->owner_kind == NULL || strlen(ancestor->kind) > LONGEST_NAME ||
            profile_has_owner(profile, ancestor->api.group, ancestor->kind) ||
            text_distance(profile->owner_kind, ancestor->kind) +
                    text_distance(group, ancestor->api.group) >
                MOST_TYPOS) {
            continue;
        }
        AUTO_JSON json_object *crd = NULL;
        if (lookup_schema(subject->lookup, group, profile->owner_kind, &crd) == LOOKUP_ABSENT) {
            return profile;
        }
    }
    return NULL;
}
