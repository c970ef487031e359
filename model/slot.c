#include "model/slot.h"

struct slot slot_before(const struct pod_field *field, const struct kind *kind,
                        const json_object *workload)
{
    return (struct slot){field, kind, .container.pod = kind_pod(kind, workload)};
}

struct slot slots_before(unsigned traits, const struct kind *kind, const json_object *workload)
{
    return (struct slot){pod_fields, kind, {.pod = kind_pod(kind, workload)}, .traits = traits};
}

static bool next_of_field(struct slot *slot)
{
    bool is_first = !slot->started;

    slot->started = true;
    if (!pod_field_is(slot->field, FIELD_IN_CONTAINER)) {
        return is_first && slot->container.pod != NULL;
    }
    while (container_next(&slot->container)) {
        if (doc_object(slot->container.value) != NULL) {
            return true;
        }
    }
    return false;
}

bool slot_next(struct slot *slot)
{
    if (slot->traits == 0) {
        return next_of_field(slot);
    }
    for (; slot->field->name != NULL; slot->field++) {
        if (pod_field_is(slot->field, slot->traits) && next_of_field(slot)) {
            return true;
        }
        *slot = (struct slot){
            slot->field, slot->kind, {.pod = slot->container.pod}, .traits = slot->traits};
    }
    return false;
}

struct slot slot_in(const struct slot *slot, const json_object *workload)
{
    struct slot other = *slot;

    other.container.pod = kind_pod(slot->kind, workload);
    if (pod_field_is(slot->field, FIELD_IN_CONTAINER)) {
        other.container.value = container_find(other.container.pod, slot->container.name);
    }
    return other;
}

const json_object *slot_value(const struct slot *slot)
{
    return doc_at(pod_field_is(slot->field, FIELD_IN_CONTAINER) ? slot->container.value
                                                                : slot->container.pod,
                  slot->field->name);
}

char *slot_path(const struct slot *slot)
{
    return pod_field_is(slot->field, FIELD_IN_CONTAINER)
               ? container_path(slot->kind, &slot->container, slot->field->name)
               : text_format("%s/%s", kind_path(slot->kind, POD_SPEC_PATH).text, slot->field->name);
}

char *slot_title(const struct slot *slot)
{
    return pod_field_is(slot->field, FIELD_IN_CONTAINER)
               ? text_format("%s of container %s", slot->field->name, slot->container.name)
               : text_copy(slot->field->name);
}

const char *slot_verb(const struct slot *slot)
{
    return slot->field->type == json_type_array ? "are" : "is";
}

bool slot_differs(const struct slot *slot, const json_object *workload)
{
    struct slot other = slot_in(slot, workload);

    return !doc_equal(slot_value(slot), slot_value(&other)) ||
           (slot->field->stand_in != NULL &&
            !doc_equal(slot->field->stand_in(slot->container.pod),
                       slot->field->stand_in(other.container.pod)));
}

bool slot_holds(const struct slot *slot, const json_object *value)
{
    return slot->field->pod_contains != NULL
               ? slot->field->pod_contains(slot->container.pod, value)
               : pod_field_contains(slot->field, slot_value(slot), value);
}

/* Its member of the pod spec. */
static const char *outer_key(const struct pod_field *field)
{
    return pod_field_is(field, FIELD_IN_CONTAINER) ? "containers" : field->name;
}

static void append_path(json_object *paths, char *owned_path)
{
    AUTO_FREE char *path = owned_path;

    doc_append(paths, doc_string_new(path));
}

void slot_append_paths(unsigned traits, bool with_holders, json_object *paths)
{
    for (const struct pod_field *field = pod_fields; field->name != NULL; field++) {
        if (!pod_field_is(field, traits)) {
            continue;
        }
        if (pod_field_is(field, FIELD_IN_CONTAINER)) {
            append_path(paths, text_format(POD_SPEC_PATH "/containers/%s", field->name));
            append_path(paths, text_format(POD_SPEC_PATH "/initContainers/%s", field->name));
        } else {
            append_path(paths, text_format(POD_SPEC_PATH "/%s", field->name));
        }
        /* A string has no parts that others could add. */
        if (with_holders && field->type != json_type_string) {
            append_path(paths, text_format(HELD_IN_POD "%s/!*", outer_key(field)));
        }
    }
}

const json_object *slot_held_by(const struct pod_field *field, const struct kind *kind,
                                const json_object *entry)
{
    AUTO_FREE char *path =
        text_format("%s/%s", kind_path(kind, POD_SPEC_PATH).text, outer_key(field));

    return object_held_by(entry, path);
}
