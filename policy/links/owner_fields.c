#include "policy/links/owner_fields.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/pointer.h"
#include "model/leaves.h"

/* The way from the owner's spec to where the scan is, innermost first. */
struct step {
    const struct step *outer;
    const json_object *parent;
    const char *key;      /* in a map */
    size_t index;         /* in a list */
    const char *item_key; /* in a list: the member that names the item, or NULL */
    const char *item_name;
    size_t depth;
    bool is_off;
    bool is_scheduled;
};

struct scan {
    const json_object *owner;
    struct owner_fields fields;
    struct words kind;
};

static char *pointer_new(const struct step *step)
{
    if (step == NULL) {
        return text_copy("/spec");
    }
    AUTO_FREE char *outer = pointer_new(step->outer);
    AUTO_FREE char *key = step->key != NULL ? text_copy(step->key)
                          : step->item_key != NULL
                              ? text_format("%s=%s", step->item_key, step->item_name)
                              : text_format("%zu", step->index);
    return pointer_join(outer, key);
}

static void add_qualifier(struct owner_field *field, struct qualifier qualifier)
{
    field->qualifiers =
        memory_grow(field->qualifiers, field->qualifier_count, sizeof *field->qualifiers);
    field->qualifiers[field->qualifier_count++] = qualifier;
}

static void qualify_by_key(const struct scan *scan, const char *key, const json_object *siblings,
                           struct owner_field *field)
{
    struct words words = words_of(key);
    unsigned kinds = vocabulary_kinds(&words);
    word_set telling = words_all(&words) & ~vocabulary_filler(&words);
    word_set of_kind = vocabulary_of_kind(&words, &scan->kind);

    field->is_in_configuration |= words_are_all(&words, DOC_PATH("config", "configuration"));
    field->kinds = kinds != 0 ? kinds : field->kinds;
    if (telling != 0) {
        add_qualifier(field,
                      (struct qualifier){words, telling, telling & ~of_kind, .siblings = siblings});
    }
}

static bool refers_to(const json_object *value, const char *key, const char *name)
{
    bool refers = text_equal(doc_string(value), name) && !text_equal(key, "name") &&
                  (strcasestr(key, "template") != NULL || text_ends_with(key, "Ref"));

    DOC_EACH_MEMBER (member, value) {
        refers =
            refers || refers_to(member.value, text_ends_with(key, "Ref") ? key : member.key, name);
    }
    DOC_EACH_ITEM (item, value) {
        refers = refers || refers_to(item.value, key, name);
    }
    return refers;
}

bool owner_fields_refer_to(const json_object *owner, const char *name)
{
    return refers_to(doc_at(owner, "spec"), "", name);
}

static void qualify_by_item(const struct scan *scan, const struct step *step,
                            struct owner_field *field)
{
    struct words list = words_of(step->outer != NULL ? step->outer->key : NULL);
    struct words name = words_of(step->item_name);
    bool is_container = text_starts_with(step->item_key, "container") ||
                        words_among(&list, DOC_PATH("container", "sidecar")) != 0;

    field->is_for_a_job |= vocabulary_is_about_a_job(&list);
    /* A template that is referred to by its name may be for any workload. */
    if (!is_container && words_among(&list, DOC_PATH("template")) != 0 &&
        owner_fields_refer_to(scan->owner, step->item_name)) {
        return;
    }
    add_qualifier(
        field, (struct qualifier){name, words_all(&name), words_all(&name),
                                  .may_name_a_node = words_are_all(&list, DOC_PATH("node", "host")),
                                  .container = is_container ? step->item_name : NULL,
                                  .siblings = step->parent});
}

/* An item's name says more than the key of its list. */
static void qualify(const struct scan *scan, const struct step *step, bool holds_named_item,
                    struct owner_field *field)
{
    if (step == NULL) {
        return;
    }
    qualify(scan, step->outer, step->item_key != NULL, field);
    if (step->item_key != NULL) {
        qualify_by_item(scan, step, field);
    } else if (step->key != NULL && !holds_named_item) {
        qualify_by_key(scan, step->key, step->parent, field);
    } else if (step->key == NULL) {
        /* Nothing tells what one of several nameless items is for. */
        field->is_off |= doc_count(step->parent) > 1;
    }
}

/* The step whose key says what type of field another step leads to. */
struct naming {
    const struct pod_field *type; /* NULL if it leads to none */
    const struct step *step;
    size_t prefix_size; /* of that key */
    bool is_entry;      /* the key is that of a map by component, around the field */
};

static struct naming naming_by_key(const struct step *step)
{
    struct naming naming = {.step = step};

    naming.type = pod_field_named(step != NULL ? text_or(step->key, "") : "", &naming.prefix_size);
    return naming;
}

/* For the members of a map by component, such as `resources: {attacher: {limits: ...}}`. */
static struct naming naming_of_entries(struct naming naming)
{
    const char *key = naming.step != NULL ? text_or(naming.step->key, "") : "";

    if (naming.type == NULL && text_ends_with(key, "s")) {
        AUTO_FREE char *singular = text_format("%.*s", (int)strlen(key) - 1, key);

        naming.type = pod_field_named(singular, &naming.prefix_size);
    }
    if (naming.type != NULL && !pod_field_is(naming.type, FIELD_BY_COMPONENT)) {
        naming.type = NULL;
    }
    naming.is_entry = true;
    return naming;
}

static void add_field(struct scan *scan, const struct step *step, struct naming naming,
                      json_object *owned_value)
{
    struct owner_fields *fields = &scan->fields;

    if (fields->count == MOST_OWNER_FIELDS || step->depth > DEEPEST_OWNER_FIELD) {
        fields->is_partial = true;
        json_object_put(owned_value);
        return;
    }
    struct owner_field field = {pointer_new(step),
                                naming.type,
                                owned_value,
                                .is_off = step->is_off,
                                .is_for_a_job = step->is_scheduled,
                                .is_entry = naming.is_entry};
    AUTO_FREE char *prefix = text_format("%.*s", (int)naming.prefix_size, naming.step->key);

    qualify(scan, naming.step->outer, false, &field);
    qualify_by_key(scan, prefix, naming.step->parent, &field);
    if (naming.is_entry) {
        qualify_by_key(scan, step->key, step->parent, &field);
    }
    fields->items = memory_grow(fields->items, fields->count, sizeof *fields->items);
    fields->items[fields->count++] = field;
}

/* A map of that name may as well hold settings, such as `images: {registry: example.com/mirror}`.
 */
static bool is_entry_for_a_component(const struct step *step, const struct pod_field *type,
                                     const json_object *value)
{
    struct words words = words_of(step->key);
    const char *image_name = strrchr(text_or(doc_string(value), ""), '/');

    return (vocabulary_filler(&words) != words_all(&words) ||
            words_are_all(&words, DOC_PATH("all", "main"))) &&
           (type != POD_IMAGE || (image_name != NULL && strchr(image_name, ':') != NULL));
}

/* A section such as "resources" may be a field and a component at once. */
static bool encloses_tolerations(const json_object *value)
{
    bool encloses = false;

    DOC_EACH_MEMBER (member, value) {
        encloses = encloses || (doc_count(member.value) > 0 &&
                                (pod_field_named(member.key, NULL) == POD_TOLERATIONS ||
                                 encloses_tolerations(member.value)));
    }
    DOC_EACH_ITEM (item, value) {
        encloses = encloses || encloses_tolerations(item.value);
    }
    return encloses;
}

/* Whether the step leads to a field, so that there is nothing more to find under it. */
static bool note_field(struct scan *scan, const struct step *step, struct naming naming,
                       const json_object *given)
{
    const struct pod_field *type = naming.type;
    AUTO_JSON json_object *value = NULL;

    if (type == NULL) {
        return false;
    }
    if (!pod_field_read(type, naming.step->key, given, &value)) {
        scan->fields.is_partial |=
            pod_field_is(type, FIELD_PLACEMENT) && !pod_field_is_small(given);
        return false;
    }
    /* Go writes an empty struct by itself. */
    if (value != NULL ? type->is_plausible != NULL && !type->is_plausible(given, value)
                      : given == NULL || !pod_field_is(type, FIELD_CLEARABLE)) {
        return false;
    }
    if (naming.is_entry && !is_entry_for_a_component(step, type, value)) {
        return false;
    }
    add_field(scan, step, naming, STEAL(value));
    return type != POD_AFFINITY && !encloses_tolerations(given);
}

static void visit(struct scan *scan, const struct step *outer, const json_object *value)
{
    struct step step = {outer, value, .depth = outer != NULL ? outer->depth + 1 : 1};
    struct naming around = naming_by_key(outer);
    struct naming of_entries = naming_of_entries(around);

    step.is_off =
        (outer != NULL && outer->is_off) || (doc_object(value) != NULL && vocabulary_is_off(value));
    step.is_scheduled =
        outer != NULL && (outer->is_scheduled || doc_string_at(value, "schedule") != NULL);
    DOC_EACH_MEMBER (member, value) {
        step.key = member.key;
        struct naming own = naming_by_key(&step);
        struct naming naming = own.type != NULL ? own : of_entries;
        bool is_read = around.type == POD_AFFINITY && own.type == POD_AFFINITY;

        if (!is_read && !note_field(scan, &step, naming, member.value) &&
            doc_count(member.value) > 0) {
            visit(scan, &step, member.value);
        }
    }
    DOC_EACH_ITEM (item, value) {
        step.index = item.index;
        step.item_key = leaves_item_key(item.value);
        step.item_name = step.item_key != NULL ? doc_string_at(item.value, step.item_key) : NULL;
        if (doc_count(item.value) > 0) {
            visit(scan, &step, item.value);
        }
    }
}

struct owner_fields owner_fields_of(const json_object *owner)
{
    struct scan scan = {owner, .kind = words_of(doc_string_at(owner, "kind"))};

    visit(&scan, NULL, doc_at(owner, "spec"));
    return scan.fields;
}

void owner_fields_done(struct owner_fields *fields)
{
    for (size_t i = 0; i < fields->count; i++) {
        free(fields->items[i].pointer);
        json_object_put(fields->items[i].value);
        free(fields->items[i].qualifiers);
    }
    free(fields->items);
}

bool owner_fields_contain(const struct owner_fields *fields, const struct pod_field *type,
                          const json_object *part)
{
    ARRAY_EACH (field, fields->items, fields->count) {
        if (field->field == type && field->value != NULL &&
            pod_field_contains(type, field->value, part)) {
            return true;
        }
    }
    return false;
}

bool owner_fields_read(const json_object *owner, const char *pointer, const struct pod_field *field,
                       json_object **out)
{
    return pod_field_read(field, pointer, pointer_get(owner, pointer), out);
}
