#include "model/node_index.h"

#include <stdlib.h>
#include <string.h>

static void label_free(void *value)
{
    node_members_done(&((struct shared_label *)value)->members);
    free(value);
}

static void label_key_free(void *value)
{
    struct label_key *key = value;

    table_done(&key->values);
    node_members_done(&key->members);
    free(key);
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
                               .label_keys.free_value = label_key_free,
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

static const struct node_label *share_label(struct node_index *index, const char *key,
                                            const char *value)
{
    struct label_key *known = table_get(&index->label_keys, key);

    if (known == NULL) {
        known = memory_new(sizeof *known);
        known->values.free_value = label_free;
        known->key = table_put(&index->label_keys, key, known);
    }
    struct shared_label *shared = table_get(&known->values, value);
    if (shared == NULL) {
        shared = memory_new(sizeof *shared);
        shared->label = (struct node_label){known->key, table_put(&known->values, value, shared)};
    }
    return &shared->label;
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

typedef void members_edit(struct node_members *members, size_t position);

/* Of every set that the node belongs in. */
static void edit_members(struct node_index *index, const struct stored_node *stored,
                         members_edit *edit)
{
    for (size_t i = 0; i < stored->node.label_count; i++) {
        struct shared_label *shared = (struct shared_label *)stored->node.labels[i];
        struct label_key *key = table_get(&index->label_keys, shared->label.key);

        edit(&shared->members, stored->position);
        edit(&key->members, stored->position);
    }
    edit(&((struct shared_class *)stored->node.class)->members, stored->position);
    edit(&index->all, stored->position);
}

static void clear_members(struct node_members *members, size_t position)
{
    (void)position;
    node_members_done(members);
}

static void give_position(struct node_index *index, struct stored_node *stored)
{
    index->by_position =
        memory_grow(index->by_position, index->position_count, sizeof(struct stored_node *));
    stored->position = index->position_count++;
    index->by_position[stored->position] = stored;
    edit_members(index, stored, node_members_add);
}

static void close_gaps(struct node_index *index)
{
    node_members_done(&index->all);
    TABLE_EACH (row, &index->by_name) {
        edit_members(index, row.value, clear_members);
    }
    index->position_count = 0;
    TABLE_EACH (row, &index->by_name) {
        give_position(index, row.value);
    }
}

void node_index_remove(struct node_index *index, const struct stored_node *stored)
{
    const struct shared_class *class = (const struct shared_class *)stored->node.class;

    edit_members(index, stored, node_members_remove);
    for (size_t i = 0; i < stored->node.label_count; i++) {
        const struct shared_label *shared = (const struct shared_label *)stored->node.labels[i];
        struct label_key *key = table_get(&index->label_keys, shared->label.key);

        if (key->members.count == 0) {
            table_remove(&index->label_keys, key->key);
        } else if (shared->members.count == 0) {
            table_remove(&key->values, shared->label.value);
        }
    }
    if (class->members.count == 0) {
        table_remove(&index->classes, class->class.id);
    }
    index->by_position[stored->position] = NULL;
    table_remove(&index->by_name, stored->node.name);
    if (index->position_count > 2 * table_count(&index->by_name)) {
        close_gaps(index);
    }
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
        node->labels[node->label_count++] =
            share_label(index, label.key, text_or(doc_string(label.value), ""));
    }
    qsort(node->labels, node->label_count, sizeof *node->labels, compare_labels);
    give_position(index, stored);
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
                                   bool trusts_earlier, int64_t version)
{
    const struct node_class *before = stored->node.class;
    AUTO_FREE int64_t *versions = memory_resize(NULL, now->taint_count, sizeof *versions);
    size_t kept = 0;

    for (size_t i = 0; i < now->taint_count; i++) {
        versions[i] = version;
        for (size_t old = 0; old < before->taint_count; old++) {
            const struct taint *taint = &before->taints[old];

            if (text_equal(taint->key, now->taints[i].key) &&
                text_equal(taint->value, now->taints[i].value) &&
                text_equal(taint->effect, now->taints[i].effect)) {
                versions[i] = trusts_earlier ? stored->taint_versions[old] : 0;
                kept++;
            }
        }
    }
    return kept == before->taint_count && kept < now->taint_count ? STEAL(versions) : NULL;
}

/* False if it is as it was. Most changes are of a node's status. */
static bool replace(struct node_index *index, const struct stored_node *old,
                    const json_object *object, struct node_class owned_class)
{
    struct table relabelled = changed_keys(&old->node, doc_object_at(object, "metadata", "labels"));

    if (table_count(&relabelled) == 0 && text_equal(old->node.class->id, owned_class.id)) {
        node_class_done(&owned_class);
        return false;
    }
    bool trusts_earlier = old->taint_versions != NULL && table_count(&old->relabelled) == 0 &&
                          table_count(&relabelled) == 0;
    int64_t *versions =
        taint_versions_new(old, &owned_class, trusts_earlier, object_version(object));

    node_index_remove(index, old);
    struct stored_node *stored = add(index, object, owned_class);
    stored->taint_versions = versions;
    stored->relabelled = relabelled;
    return true;
}

bool node_index_put(struct node_index *index, const json_object *object)
{
    const struct stored_node *old = table_get(&index->by_name, object_name(object));
    struct node_class class = node_class_of(object);
    bool has_changed = true;

    if (old != NULL) {
        has_changed = replace(index, old, object, class);
    } else {
        add(index, object, class);
    }
    if (object_version(object) > index->version) {
        index->version = object_version(object);
    }
    struct stored_node *stored = table_get(&index->by_name, object_name(object));
    stored->node.allocatable = quantity_amounts(doc_at(object, "status", "allocatable"));
    return has_changed;
}

const struct node_members *node_index_labelled(const struct node_index *index, const char *key,
                                               const char *value)
{
    static const struct node_members none;
    const struct label_key *known = table_get(&index->label_keys, key);

    if (known == NULL || value == NULL) {
        return known != NULL ? &known->members : &none;
    }
    const struct shared_label *shared = table_get(&known->values, value);
    return shared != NULL ? &shared->members : &none;
}
