#include "model/node.h"

#include <stdlib.h>
#include <string.h>

#include "model/object.h"

#define FARGATE_KEY "eks.amazonaws.com/compute-type"

const struct shape node_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"resourceVersion", NULL}, {"labels", NULL})},
    {"spec", SHAPE({"taints", SHAPE({"key", NULL}, {"value", NULL}, {"effect", NULL})})},
    {"status", SHAPE({"allocatable", SHAPE({"cpu", NULL}, {"memory", NULL})})},
    {0},
};

static char *copy_at(const json_object *map, const char *key)
{
    return text_copy(text_or(doc_string_at(map, key), ""));
}

struct node_class node_class_of(const json_object *object)
{
    const json_object *taints = doc_array_at(object, "spec", "taints");
    const char *os = text_or(object_label(object, "kubernetes.io/os"),
                             object_label(object, "beta.kubernetes.io/os"));
    struct node_class class = {
        .os = text_copy(text_or(os, "")),
        .is_virtual = text_equal(object_label(object, FARGATE_KEY), "fargate") ||
                      text_equal(object_label(object, "type"), "virtual-kubelet"),
        .taints = memory_resize(NULL, doc_count(taints), sizeof(struct taint)),
    };

    DOC_EACH_ITEM (item, taints) {
        struct taint taint = {copy_at(item.value, "key"), copy_at(item.value, "value"),
                              copy_at(item.value, "effect")};

        class.is_virtual |=
            text_equal(taint.key, "virtual-kubelet.io/provider") ||
            (text_equal(taint.key, FARGATE_KEY) && text_equal(taint.value, "fargate"));
        class.taints[class.taint_count++] = taint;
    }
    return class;
}

void node_class_done(struct node_class *class)
{
    for (size_t i = 0; i < class->taint_count; i++) {
        free(class->taints[i].key);
        free(class->taints[i].value);
        free(class->taints[i].effect);
    }
    free(class->taints);
    free(class->os);
}

static int compare_key(const void *key, const void *label)
{
    return strcmp(key, (*(const struct node_label *const *)label)->key);
}

const char *node_label(const struct node *node, const char *key)
{
    const struct node_label *const *found =
        bsearch(key, node->labels, node->label_count, sizeof *node->labels, compare_key);

    return found != NULL ? (*found)->value : NULL;
}

bool node_label_is_os(const char *key)
{
    return text_equal(key, "kubernetes.io/os") || text_equal(key, "beta.kubernetes.io/os");
}

bool taint_is_passing(const struct taint *taint)
{
    static const char *const keys[] = {
        "node.kubernetes.io/not-ready",
        "node.kubernetes.io/unreachable",
        "node.kubernetes.io/network-unavailable",
        "node.kubernetes.io/out-of-service",
        "node.cloudprovider.kubernetes.io/uninitialized",
        "node.cloudprovider.kubernetes.io/shutdown",
        "ToBeDeletedByClusterAutoscaler",
        "karpenter.sh/disrupted",
        "karpenter.sh/unregistered",
    };

    for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
        if (text_equal(taint->key, keys[i])) {
            return true;
        }
    }
    return false;
}
