#include "report/survey/pools.h"

#include <stdlib.h>

#include "base/json/skim.h"

#define ROLE_PREFIX "node-role.kubernetes.io/"

static const char *const pool_keys[] = {"eks.amazonaws.com/nodegroup",
                                        "cloud.google.com/gke-nodepool",
                                        "kubernetes.azure.com/agentpool", "karpenter.sh/nodepool"};

struct group {
    size_t number;
    size_t count;
    json_object *description;
};

/* What sets a node apart, as its group is described. */
static json_object *traits_new(const struct node *node, const json_object *keys)
{
    json_object *traits = doc_object_new();
    json_object *taints = doc_ensure_array(traits, "taints");
    json_object *labels = doc_ensure_object(traits, "labels");
    AUTO_FREE char **sorted = memory_resize(NULL, node->class->taint_count, sizeof *sorted);
    size_t count = 0;

    doc_set_string(traits, "os", node->class->os);
    doc_set_bool(traits, "virtual", node->class->is_virtual);
    ARRAY_EACH (taint, node->class->taints, node->class->taint_count) {
        if (!taint->is_passing) {
            sorted[count++] =
                text_format("%s%s%s:%s", taint->key, taint->value[0] != '\0' ? "=" : "",
                            taint->value, taint->effect);
        }
    }
    text_sort((const char **)sorted, count);
    for (size_t i = 0; i < count; i++) {
        doc_append(taints, doc_string_new(sorted[i]));
        free(sorted[i]);
    }
    for (size_t i = 0; i < node->label_count; i++) {
        const struct node_label *label = node->labels[i];

        if (text_starts_with(label->key, ROLE_PREFIX) || doc_at(keys, label->key) != NULL) {
            doc_set_string(labels, label->key, label->value);
        }
    }
    return traits;
}

/* Splits the nodes further by a label, unless that makes too many groups; or with a NULL key by
 * their traits. `numbers` holds each position's group. */
static bool split(const struct nodes *nodes, const char *key, size_t *numbers)
{
    size_t positions = nodes_position_count(nodes);
    AUTO_FREE size_t *finer = memory_new(positions * sizeof *finer);
    AUTO_JSON json_object *known = doc_object_new();

    for (size_t at = 0; at < positions; at++) {
        const struct node *node = nodes_at(nodes, at);

        if (node == NULL) {
            continue;
        }
        AUTO_JSON json_object *traits = key == NULL ? traits_new(node, NULL) : NULL;
        const char *value = key == NULL ? doc_print(traits) : node_label(node, key);
        AUTO_FREE char *id =
            text_format("%zu%s%s", numbers[at], value != NULL ? "=" : "", text_or(value, ""));

        if (doc_at(known, id) == NULL) {
            doc_set_int(known, id, (int64_t)doc_count(known));
        }
        if (key != NULL && doc_count(known) > MOST_POOLS) {
            return false;
        }
        finer[at] = (size_t)doc_int_at(known, id);
    }
    memcpy(numbers, finer, positions * sizeof *finer);
    return true;
}

/* Splits them as far as there is room. Returns a new map that has each label key that it used. */
static json_object *split_all(const struct nodes *nodes, const json_object *label_keys,
                              size_t *numbers)
{
    AUTO_JSON json_object *candidates = doc_array_new();
    json_object *chosen = doc_object_new();

    split(nodes, NULL, numbers);
    for (size_t i = 0; i < ARRAY_LEN(pool_keys); i++) {
        doc_append(candidates, doc_string_new(pool_keys[i]));
    }
    doc_append_all(candidates, label_keys);
    DOC_EACH_ITEM (key, candidates) {
        if (!node_label_is_os(doc_string(key.value)) &&
            split(nodes, doc_string(key.value), numbers)) {
            doc_set_bool(chosen, doc_string(key.value), true);
        }
    }
    return chosen;
}

static int compare_size(const void *a, const void *b)
{
    const struct group *first = a;
    const struct group *second = b;

    return first->count != second->count
               ? (first->count < second->count ? 1 : -1)
               : strcmp(doc_print(first->description), doc_print(second->description));
}

struct pools pools_of(const struct nodes *nodes, const json_object *label_keys)
{
    size_t positions = nodes_position_count(nodes);
    AUTO_FREE size_t *numbers = memory_new(positions * sizeof *numbers);
    AUTO_FREE struct group *groups = memory_new(positions * sizeof *groups);
    AUTO_JSON json_object *keys = split_all(nodes, label_keys, numbers);
    struct pools pools = {memory_new(positions * sizeof(size_t)), .descriptions = doc_array_new()};
    json_object *pool = NULL;
    size_t count = 0;

    for (size_t at = 0; at < positions; at++) {
        if (nodes_at(nodes, at) != NULL && groups[numbers[at]].count++ == 0) {
            groups[count++] = (struct group){numbers[at], 1, traits_new(nodes_at(nodes, at), keys)};
        }
    }
    qsort(groups, count, sizeof *groups, compare_size);
    for (size_t i = 0; i < count; i++) {
        AUTO_JSON json_object *description = groups[i].description;

        /* With too many, the smallest share the last pool. */
        if (i < MOST_POOLS) {
            pool = i + 1 == MOST_POOLS && count > MOST_POOLS ? skim_tree_new("{\"mixed\":true}")
                                                             : STEAL(description);
            doc_append(pools.descriptions, pool);
        }
        for (size_t at = 0; at < positions; at++) {
            if (numbers[at] == groups[i].number && nodes_at(nodes, at) != NULL) {
                pools.positions[pools.node_count++] = at;
                doc_append(doc_ensure_array(pool, "names"),
                           doc_string_new(nodes_at(nodes, at)->name));
            }
        }
    }
    return pools;
}

void pools_done(struct pools *pools)
{
    free(pools->positions);
    json_object_put(pools->descriptions);
}
