#include "model/nodes.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "base/table.h"

#define REMEMBERED_LIMIT (256 * KIB)

/* Each of these two starts with what nodes point to, and is freed when the last of them lets go. */
struct shared_label {
    struct node_label label;
    size_t users;
};

struct shared_class {
    struct node_class class;
    char *id;
    size_t users;
    size_t selected; /* scratch, while a selection is counted */
};

struct stored_node {
    struct node node;
    bool unseen;
};

struct remembered_selection {
    size_t count;
    struct node_group groups[];
};

struct nodes {
    pthread_mutex_t lock;
    struct table by_name;
    struct table labels;     /* by "key=value" */
    struct table classes;    /* by id */
    struct table selections; /* by scheduling_append_selection, until a node changes */
    struct table answers;    /* by selection and question, for as long */
    size_t remembered_bytes;
};

static void label_free(void *value)
{
    struct shared_label *shared = value;

    free(shared->label.key);
    free(shared->label.value);
    free(shared);
}

static void class_free(void *value)
{
    struct shared_class *shared = value;

    node_class_done(&shared->class);
    free(shared->id);
    free(shared);
}

static void node_free(void *value)
{
    struct stored_node *stored = value;

    free(stored->node.name);
    free(stored->node.labels);
    free(stored);
}

struct nodes *nodes_new(void)
{
    struct nodes *nodes = memory_new(sizeof *nodes);

    pthread_mutex_init(&nodes->lock, NULL);
    nodes->by_name.free_value = node_free;
    nodes->labels.free_value = label_free;
    nodes->classes.free_value = class_free;
    nodes->selections.free_value = free;
    nodes->answers.free_value = free;
    return nodes;
}

void nodes_free(struct nodes *nodes)
{
    if (nodes != NULL) {
        table_done(&nodes->by_name);
        table_done(&nodes->labels);
        table_done(&nodes->classes);
        table_done(&nodes->selections);
        table_done(&nodes->answers);
        pthread_mutex_destroy(&nodes->lock);
        free(nodes);
    }
}

static char *label_id(const char *key, const char *value)
{
    return text_format("%zu:%s=%s", strlen(key), key, value);
}

static const struct node_label *share_label(struct nodes *nodes, const char *key, const char *value)
{
    AUTO_FREE char *id = label_id(key, value);
    struct shared_label *shared = table_get(&nodes->labels, id);

    if (shared == NULL) {
        shared = memory_new(sizeof *shared);
        shared->label = (struct node_label){text_copy(key), text_copy(value)};
        table_put(&nodes->labels, id, shared);
    }
    shared->users++;
    return &shared->label;
}

static char *class_id(const struct node_class *class)
{
    struct text id = {0};

    for (size_t i = 0; i < class->taint_count; i++) {
        text_printf(&id, "%s=%s:%s\n", class->taints[i].key, class->taints[i].value,
                    class->taints[i].effect);
    }
    text_printf(&id, "%s %d", class->os, class->is_virtual);
    return text_steal(&id);
}

static const struct node_class *share_class(struct nodes *nodes, const json_object *object)
{
    struct node_class class = node_class_of(object);
    AUTO_FREE char *id = class_id(&class);
    struct shared_class *shared = table_get(&nodes->classes, id);

    if (shared == NULL) {
        shared = memory_new(sizeof *shared);
        *shared = (struct shared_class){class, .id = text_copy(id)};
        table_put(&nodes->classes, id, shared);
    } else {
        node_class_done(&class);
    }
    shared->users++;
    return &shared->class;
}

static void release_class(struct nodes *nodes, const struct node_class *class)
{
    struct shared_class *shared = (struct shared_class *)class;

    if (--shared->users == 0) {
        table_remove(&nodes->classes, shared->id);
    }
}

static void forget_selections(struct nodes *nodes)
{
    table_done(&nodes->selections);
    table_done(&nodes->answers);
    nodes->remembered_bytes = 0;
}

static void remove_stored(struct nodes *nodes, const struct stored_node *stored)
{
    for (size_t i = 0; i < stored->node.label_count; i++) {
        struct shared_label *shared = (struct shared_label *)stored->node.labels[i];

        if (--shared->users == 0) {
            AUTO_FREE char *id = label_id(shared->label.key, shared->label.value);

            table_remove(&nodes->labels, id);
        }
    }
    release_class(nodes, stored->node.class);
    table_remove(&nodes->by_name, stored->node.name);
    forget_selections(nodes);
}

static bool has_labels(const struct node *node, const json_object *labels)
{
    DOC_EACH_MEMBER (label, labels) {
        const char *value = node_label(node, label.key);

        if (value == NULL || !text_equal(value, doc_string(label.value))) {
            return false;
        }
    }
    return node->label_count == doc_count(labels);
}

static int compare_labels(const void *a, const void *b)
{
    return strcmp((*(const struct node_label *const *)a)->key,
                  (*(const struct node_label *const *)b)->key);
}

static struct stored_node *stored_new(struct nodes *nodes, const json_object *object,
                                      const struct node_class *class)
{
    const json_object *labels = doc_object_at(object, "metadata", "labels");
    struct stored_node *stored = memory_new(sizeof *stored);
    struct node *node = &stored->node;

    node->name = text_copy(object_name(object));
    node->class = class;
    node->labels = memory_resize(NULL, doc_count(labels), sizeof *node->labels);
    DOC_EACH_MEMBER (label, labels) {
        node->labels[node->label_count++] =
            share_label(nodes, label.key, text_or(doc_string(label.value), ""));
    }
    qsort(node->labels, node->label_count, sizeof *node->labels, compare_labels);
    return stored;
}

size_t nodes_count(struct nodes *nodes)
{
    pthread_mutex_lock(&nodes->lock);
    size_t count = table_count(&nodes->by_name);
    pthread_mutex_unlock(&nodes->lock);
    return count;
}

bool nodes_put(struct nodes *nodes, const json_object *object)
{
    pthread_mutex_lock(&nodes->lock);
    struct stored_node *before = table_get(&nodes->by_name, object_name(object));
    const struct node_class *class = share_class(nodes, object);
    /* Most changes are of a node's status. */
    bool same = before != NULL && before->node.class == class &&
                has_labels(&before->node, doc_object_at(object, "metadata", "labels"));
    if (same) {
        before->unseen = false;
        release_class(nodes, class);
    } else {
        struct stored_node *stored = stored_new(nodes, object, class);

        if (before != NULL) {
            remove_stored(nodes, before);
        }
        table_put(&nodes->by_name, stored->node.name, stored);
        forget_selections(nodes);
    }
    ((struct stored_node *)table_get(&nodes->by_name, object_name(object)))->node.allocatable =
        quantity_amounts(doc_at(object, "status", "allocatable"));
    pthread_mutex_unlock(&nodes->lock);
    return !same;
}

bool nodes_remove(struct nodes *nodes, const char *name)
{
    pthread_mutex_lock(&nodes->lock);
    const struct stored_node *stored = table_get(&nodes->by_name, name);
    bool found = stored != NULL;
    if (found) {
        remove_stored(nodes, stored);
    }
    pthread_mutex_unlock(&nodes->lock);
    return found;
}

void nodes_mark_unseen(struct nodes *nodes)
{
    pthread_mutex_lock(&nodes->lock);
    TABLE_EACH (row, &nodes->by_name) {
        ((struct stored_node *)row.value)->unseen = true;
    }
    pthread_mutex_unlock(&nodes->lock);
}

bool nodes_remove_unseen(struct nodes *nodes)
{
    bool changed = false;

    pthread_mutex_lock(&nodes->lock);
    TABLE_EACH (row, &nodes->by_name) {
        if (((const struct stored_node *)row.value)->unseen) {
            remove_stored(nodes, row.value);
            changed = true;
        }
    }
    pthread_mutex_unlock(&nodes->lock);
    return changed;
}

static int compare_groups(const void *a, const void *b)
{
    return strcmp(((const struct shared_class *)((const struct node_group *)a)->class)->id,
                  ((const struct shared_class *)((const struct node_group *)b)->class)->id);
}

static struct remembered_selection *selection_new(const struct nodes *nodes,
                                                  const json_object *pod_spec, size_t size)
{
    struct remembered_selection *selection = memory_new(size);

    TABLE_EACH (row, &nodes->by_name) {
        const struct node *node = row.value;

        ((struct shared_class *)node->class)->selected +=
            node->class->taint_count > 0 && scheduling_selects(pod_spec, node);
    }
    TABLE_EACH (row, &nodes->classes) {
        struct shared_class *shared = row.value;

        if (shared->selected > 0) {
            selection->groups[selection->count++] =
                (struct node_group){&shared->class, shared->selected};
            shared->selected = 0;
        }
    }
    qsort(selection->groups, selection->count, sizeof *selection->groups, compare_groups);
    return selection;
}

void node_selection_done(struct node_selection *selection)
{
    if (selection->locked != NULL) {
        pthread_mutex_unlock(&selection->locked->lock);
    }
}

struct node_selection nodes_select(struct nodes *nodes, const json_object *pod_spec)
{
    AUTO_TEXT struct text id = {0};

    if (nodes == NULL) {
        return (struct node_selection){0};
    }
    scheduling_append_selection(pod_spec, &id);
    pthread_mutex_lock(&nodes->lock);
    size_t count = table_count(&nodes->by_name);
    if (count == 0 || id.size > NODES_MATCH_LIMIT / count) {
        pthread_mutex_unlock(&nodes->lock);
        return (struct node_selection){0};
    }
    if (nodes->remembered_bytes > REMEMBERED_LIMIT) {
        forget_selections(nodes);
    }
    struct remembered_selection *selection = table_get(&nodes->selections, id.data);
    if (selection == NULL) {
        size_t size = sizeof *selection + table_count(&nodes->classes) * sizeof(struct node_group);

        selection = selection_new(nodes, pod_spec, size);
        table_put(&nodes->selections, id.data, selection);
        nodes->remembered_bytes += id.size + size;
    }
    return (struct node_selection){nodes, selection->groups, selection->count};
}

static char *answer_key_new(const struct node_selection *selection, const char *question)
{
    return text_format("%p %s", (const void *)selection->groups, question);
}

void node_selection_remember(const struct node_selection *selection, const char *question,
                             const char *answer)
{
    AUTO_FREE char *key = answer_key_new(selection, question);

    table_put(&selection->locked->answers, key, text_copy(answer));
    selection->locked->remembered_bytes += strlen(key) + strlen(answer);
}

const char *node_selection_recall(const struct node_selection *selection, const char *question)
{
    AUTO_FREE char *key = answer_key_new(selection, question);

    return table_get(&selection->locked->answers, key);
}

static bool runs_on(const json_object *pod_spec, const struct node *node)
{
    return scheduling_obstacle(pod_spec, doc_at(pod_spec, "tolerations"), node->class) == NULL &&
           scheduling_selects(pod_spec, node);
}

size_t nodes_count_places(struct nodes *nodes, const json_object *pod_spec, bool is_daemon,
                          const char *topology_key, size_t most)
{
    AUTO(table_done) struct table places = {0};

    pthread_mutex_lock(&nodes->lock);
    for (struct table_row row = table_first(&nodes->by_name);
         table_count(&places) < most && table_load(&row);) {
        if (scheduling_fits(pod_spec, is_daemon, row.value)) {
            const char *domain = topology_key != NULL ? node_label(row.value, topology_key) : NULL;

            table_put(&places, text_or(domain, row.key), NULL);
        }
    }
    pthread_mutex_unlock(&nodes->lock);
    return table_count(&places);
}

bool nodes_selects_any(struct nodes *nodes, const json_object *pod_spec)
{
    bool selects = false;

    pthread_mutex_lock(&nodes->lock);
    for (struct table_row row = table_first(&nodes->by_name); !selects && table_load(&row);) {
        selects = scheduling_selects(pod_spec, row.value);
    }
    pthread_mutex_unlock(&nodes->lock);
    return selects;
}

bool nodes_admit(struct nodes *nodes, const json_object *pod_spec, const char *name)
{
    pthread_mutex_lock(&nodes->lock);
    const struct node *node = table_get(&nodes->by_name, name);
    bool admits = node == NULL || runs_on(pod_spec, node);
    pthread_mutex_unlock(&nodes->lock);
    return admits;
}

bool nodes_compare(struct nodes *nodes, const json_object *first, const json_object *second,
                   nodes_visit *visit, void *context)
{
    pthread_mutex_lock(&nodes->lock);
    bool any = table_count(&nodes->by_name) > 0;
    TABLE_EACH (row, &nodes->by_name) {
        bool runs_first = runs_on(first, row.value);

        if (runs_first != runs_on(second, row.value)) {
            visit(context, row.key, runs_first);
        }
    }
    pthread_mutex_unlock(&nodes->lock);
    return any;
}
