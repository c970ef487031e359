#include "model/slot.h"

#include "model/scheduling.h"

struct slot slot_before(enum pod_field field, const json_object *workload)
{
    return (struct slot){field, .container.pod = object_pod_spec(workload)};
}

bool slot_next(struct slot *slot)
{
    bool is_first = !slot->started;

    slot->started = true;
    if (!pod_field_is_of_container(slot->field)) {
        return is_first && slot->container.pod != NULL;
    }
    while (container_next(&slot->container)) {
        if (doc_object(slot->container.value) != NULL) {
            return true;
        }
    }
    return false;
}

struct slot slot_in(const struct slot *slot, const json_object *workload)
{
    struct slot other = *slot;

    other.container.pod = object_pod_spec(workload);
    if (pod_field_is_of_container(slot->field)) {
        other.container.value = container_find(other.container.pod, slot->container.name);
    }
    return other;
}

const json_object *slot_value(const struct slot *slot)
{
    return doc_at(pod_field_is_of_container(slot->field) ? slot->container.value
                                                         : slot->container.pod,
                  pod_field_names[slot->field]);
}

char *slot_path(const struct slot *slot)
{
    return pod_field_is_of_container(slot->field)
               ? container_path(&slot->container, pod_field_names[slot->field])
               : text_format(POD_SPEC_PATH "/%s", pod_field_names[slot->field]);
}

char *slot_title(const struct slot *slot)
{
    return pod_field_is_of_container(slot->field)
               ? text_format("%s of container %s", pod_field_names[slot->field],
                             slot->container.name)
               : text_copy(pod_field_names[slot->field]);
}

const char *slot_verb(const struct slot *slot)
{
    return slot->field == POD_TOLERATIONS || slot->field == POD_TOPOLOGY_SPREAD ? "are" : "is";
}

bool slot_differs(const struct slot *slot, const json_object *workload)
{
    struct slot other = slot_in(slot, workload);

    return !doc_equal(slot_value(slot), slot_value(&other)) ||
           (slot->field == POD_NODE_SELECTOR &&
            !doc_equal(scheduling_required_affinity(slot->container.pod),
                       scheduling_required_affinity(other.container.pod)));
}

bool slot_holds(const struct slot *slot, const json_object *value)
{
    if (slot->field != POD_NODE_SELECTOR) {
        return pod_field_contains(slot->field, slot_value(slot), value);
    }
    DOC_EACH_MEMBER (label, value) {
        const json_object *found = doc_at(slot_value(slot), label.key);

        if (found != NULL ? !doc_equal(found, label.value)
                          : !scheduling_affinity_requires(slot->container.pod, label.key,
                                                          doc_string(label.value))) {
            return false;
        }
    }
    return true;
}
