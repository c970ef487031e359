#include "model/node_index.h"

#include <stdlib.h>
#include <string.h>

static void label_free(void *value)
{
    table_done(&((struct shared_label *)value)->values);
    node_members_done(&((struct shared_label *)value)->members);
    free(value);
}

static void class_free(void *value)
{
    struct shared_class *shared = value;

    node_class_done(&shared->class);
    node_members_done(&shared->members);
    free(shared);
}

static void node_free(void *value)
{
    free(((struct stored_node *)value)->taint_versions);
    table_done(&((struct stored_node *)value)->relabelled);
    free(((struct stored_node *)value)->node.labels);
    free(value);
}

struct node_index node_index_empty(void)
{
    return (struct node_index){.by_name.free_value = node_free,
                               .label_keys.free_value = label_free,
                               .classes.free_value = class_free};
}

void node_index_done(struct node_index *index)
{
    table_done(&index->by_name);
    table_done(&index->label_keys);
    table_done(&index->classes);
    node_members_done(&index->all);
    free(index->by_position);
}

/* `key` is NULL for a table of keys. */
static struct shared_label *share_label(struct table *table, const char *key, const char *name)
{
    struct shared_label *shared = table_get(table, name);

    if (shared == NULL) {
        shared = memory_new(sizeof *shared);
        shared->values.free_value = label_free;
        name = table_put(table, name, shared);
        shared->label =
            key != NULL ? (struct node_label){key, name} : (struct node_label){.key = name};
    }
    return shared;
}

static const struct node_class *share_class(struct node_index *index, struct node_class owned_class)
{
    struct shared_class *shared = table_get(&index->classes, owned_class.id);

    if (shared == NULL) {
        shared = memory_new(sizeof *shared);
        shared->class = owned_class;
        table_put(&index->classes, owned_class.id, shared);
    } else {
        node_class_done(&owned_class);
    }
    return &shared->class;
}

/* Puts the node into every set that it belongs in, or takes it out. */
static void flip_members(struct node_index *index, const struct stored_node *stored)
{
    for (size_t i = 0; i < stored->node.label_count; i++) {
        struct shared_label *shared = (struct shared_label *)stored->node.labels[i];
        struct shared_label *key = table_get(&index->label_keys, shared->label.key);

        node_members_flip(&shared->members, stored->position);
        node_members_flip(&key->members, stored->position);
        if (key->members.count == 0) {
            table_remove(&index->label_keys, key->label.key);
        } else if (shared->members.count == 0) {
            table_remove(&key->values, shared->label.value);
        }
    }
    struct shared_class *class = (struct shared_class *)stored->node.class;
    node_members_flip(&class->members, stored->position);
    node_members_flip(&index->all, stored->position);
    if (class->members.count == 0) {
        table_remove(&index->classes, class->class.id);
    }
}

void node_index_remove(struct node_index *index, const struct stored_node *stored)
{
    flip_members(index, stored);
    index->by_position[stored->position] = NULL;
    table_remove(&index->by_name, stored->node.name);
}

static size_t free_position(struct node_index *index)
{
    for (size_t at = 0; at < index->position_count && index->all.count < index->position_count;
         at++) {
        if (index->by_position[at] == NULL) {
            return at;
        }
    }
    index->by_position =
        memory_grow(index->by_position, index->position_count, sizeof(struct stored_node *));
    return index->position_count++;
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp((*(const struct node_label *const *)a)->key,
                  (*(const struct node_label *const *)b)->key);
}

static struct stored_node *add(struct node_index *index, const json_object *object,
                               struct node_class owned_class)
{
    const json_object *labels = doc_object_at(object, "metadata", "labels");
    struct stored_node *stored = memory_new(sizeof *stored);
    struct node *node = &stored->node;

    node->name = table_put(&index->by_name, object_name(object), stored);
    node->class = share_class(index, owned_class);
    node->is_pool = text_equal(doc_string_at(object, "kind"), NODE_POOL_KIND);
    node->labels = memory_resize(NULL, doc_count(labels), sizeof *node->labels);
    DOC_EACH_MEMBER (label, labels) {
        struct shared_label *key = share_label(&index->label_keys, NULL, label.key);
        struct shared_label *shared =
            share_label(&key->values, key->label.key, text_or(doc_string(label.value), ""));

        node->labels[node->label_count++] = &shared->label;
    }
    qsort(node->labels, node->label_count, sizeof *node->labels, compare_labels);
    stored->position = free_position(index);
    index->by_position[stored->position] = stored;
    flip_members(index, stored);
    return stored;
}

static struct table changed_keys(const struct node *node, const json_object *labels)
{
    struct table keys = {0};

    DOC_EACH_MEMBER (label, labels) {
        const char *value = node_label(node, label.key);

        if (value == NULL || !text_equal(value, doc_string(label.value))) {
            table_put(&keys, label.key, NULL);
        }
    }
    for (size_t i = 0; i < node->label_count; i++) {
        if (doc_at(labels, node->labels[i]->key) == NULL) {
            table_put(&keys, node->labels[i]->key, NULL);
        }
    }
    return keys;
}

/* NULL unless the node has kept its taints and gained one. */
static int64_t *taint_versions_new(const struct stored_node *stored, const struct node_class *now,
                                   bool is_relabelled, int64_t version)
{
    const struct node_class *before = stored->node.class;
    bool trusts_earlier =
        stored->taint_versions != NULL && table_count(&stored->relabelled) == 0 && !is_relabelled;
    AUTO_FREE int64_t *versions = memory_resize(NULL, now->taint_count, sizeof *versions);
    size_t kept = 0;

    for (size_t i = 0; i < now->taint_count; i++) {
        const struct taint *old = node_class_find_taint(before, &now->taints[i]);

        versions[i] = version;
        if (old != NULL) {
            versions[i] = trusts_earlier ? stored->taint_versions[old - before->taints] : 0;
            kept++;
        }
    }
    return kept == before->taint_count && kept < now->taint_count ? STEAL(versions) : NULL;
}

bool node_index_put(struct node_index *index, const json_object *object)
{
    struct stored_node *stored = table_get(&index->by_name, object_name(object));
    struct node_class class = node_class_of(object);
    struct table relabelled =
        stored != NULL ? changed_keys(&stored->node, doc_object_at(object, "metadata", "labels"))
                       : (struct table){0};
    /* Most changes are of a node's status. */
    bool is_same = stored != NULL && table_count(&relabelled) == 0 &&
                   text_equal(stored->node.class->id, class.id);

    if (stored == NULL) {
        stored = add(index, object, class);
    } else if (is_same) {
        node_class_done(&class);
    } else {
        int64_t *versions = taint_versions_new(stored, &class, table_count(&relabelled) > 0,
                                               object_version(object));

        node_index_remove(index, stored);
        stored = add(index, object, class);
        stored->taint_versions = versions;
        stored->relabelled = relabelled;
    }
    if (object_version(object) > index->version) {
        index->version = object_version(object);
    }
    stored->node.allocatable = quantity_amounts(doc_at(object, "status", "allocatable"));
    return !is_same;
}

const struct node_members *node_index_labelled(const struct node_index *index, const char *key,
                                               const char *value)
{
    static const struct node_members none;
    const struct shared_label *shared = table_get(&index->label_keys, key);

    if (shared != NULL && value != NULL) {
        shared = table_get(&shared->values, value);
    }
    return shared != NULL ? &shared->members : &none;
}
