#include "model/container.h"

static const char *locate(const struct container *container, size_t *index)
{
    size_t init_count = doc_count(doc_array_at(container->pod, "initContainers"));
    bool is_init = container->position <= init_count;

    *index = container->position - 1 - (is_init ? 0 : init_count);
    return is_init ? "initContainers" : "containers";
}

bool container_next(struct container *container)
{
    size_t index = 0;

    container->position++;
    const json_object *list = doc_array_at(container->pod, locate(container, &index));
    container->value = doc_item(list, index);
    container->name = text_or(doc_string_at(container->value, "name"), "");
    return index < doc_count(list);
}

bool container_keeps_running(const struct container *container)
{
    size_t index = 0;

    return text_equal(locate(container, &index), "containers") ||
           text_equal(doc_string_at(container->value, "restartPolicy"), "Always");
}

char *container_path(const struct kind *kind, const struct container *container, const char *field)
{
    size_t index = 0;
    const char *list = locate(container, &index);

    return text_format("%s/%s/%zu/%s", kind_path(kind, POD_SPEC_PATH).text, list, index, field);
}

const json_object *container_find(const json_object *pod, const char *name)
{
    for (struct container each = {.pod = pod}; container_next(&each);) {
        if (text_equal(each.name, name)) {
            return each.value;
        }
    }
    return NULL;
}
