#include "model/nodes.h"

#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "model/node_pool.h"
#include "model/node_selector.h"

#define NODE_PREFIX "/Node//"
#define POOL_PREFIX NODE_POOL_GROUP "/" NODE_POOL_KIND "//"
#define REMEMBERED_LIMIT (256 * KIB)

struct remembered_selection {
    node_traits cluster;
    size_t count;
    struct node_group groups[];
};

struct nodes {
    pthread_mutex_t lock;
    struct node_index index;
    struct table pools;
    struct table selections; /* by scheduling_append_selection, until a node changes */
    size_t remembered_bytes;
};

struct nodes *nodes_new(void)
{
    struct nodes *nodes = memory_new(sizeof *nodes);

    pthread_mutex_init(&nodes->lock, NULL);
    nodes->index = node_index_empty();
    nodes->selections.free_value = free;
    nodes->pools.free_value = node_pool_free;
    return nodes;
}

void nodes_free(struct nodes *nodes)
{
    if (nodes != NULL) {
        node_index_done(&nodes->index);
        table_done(&nodes->selections);
        table_done(&nodes->pools);
        pthread_mutex_destroy(&nodes->lock);
        free(nodes);
    }
}

static void forget_selections(struct nodes *nodes)
{
    table_done(&nodes->selections);
    nodes->remembered_bytes = 0;
}

size_t nodes_count(struct nodes *nodes)
{
    pthread_mutex_lock(&nodes->lock);
    size_t count = table_count(&nodes->index.by_name);
    pthread_mutex_unlock(&nodes->lock);
    return count;
}

bool nodes_hold(const char *key)
{
    return text_starts_with(key, NODE_PREFIX) || text_starts_with(key, POOL_PREFIX);
}

static bool put_pool(struct nodes *nodes, const json_object *object)
{
    struct node_pool *pool = node_pool_new(object);
    const struct node_pool *old = table_get(&nodes->pools, object_name(object));

    if (old != NULL && doc_equal(old->node, pool->node) &&
        old->startup_taint_count == pool->startup_taint_count) {
        node_pool_free(pool);
        return false;
    }
    table_put(&nodes->pools, object_name(object), pool);
    return true;
}

bool nodes_put(struct nodes *nodes, const json_object *object)
{
    pthread_mutex_lock(&nodes->lock);
    bool changed = text_equal(doc_string_at(object, "kind"), NODE_POOL_KIND)
                       ? put_pool(nodes, object)
                       : node_index_put(&nodes->index, object);
    if (changed) {
        forget_selections(nodes);
    }
    pthread_mutex_unlock(&nodes->lock);
    return changed;
}

bool nodes_remove(struct nodes *nodes, const char *key)
{
    const char *name = strrchr(key, '/') + 1;

    pthread_mutex_lock(&nodes->lock);
    const struct stored_node *node =
        text_starts_with(key, NODE_PREFIX) ? table_get(&nodes->index.by_name, name) : NULL;
    bool is_pool = text_starts_with(key, POOL_PREFIX) && table_has(&nodes->pools, name);
    if (node != NULL) {
        node_index_remove(&nodes->index, node);
    } else if (is_pool) {
        table_remove(&nodes->pools, name);
    }
    if (node != NULL || is_pool) {
        forget_selections(nodes);
    }
    pthread_mutex_unlock(&nodes->lock);
    return node != NULL || is_pool;
}

static int compare_groups(const void *a, const void *b)
{
    return strcmp(((const struct node_group *)a)->class->id,
                  ((const struct node_group *)b)->class->id);
}

static const struct remembered_selection *
remember_selection(struct nodes *nodes, const json_object *pod_spec, const struct text *id)
{
    AUTO_NODE_SET struct node_set rest = node_selector_match(&nodes->index, pod_spec);
    AUTO_FREE struct node_group *groups = memory_resize(
        NULL, table_count(&nodes->index.classes) + table_count(&nodes->pools), sizeof *groups);
    node_traits cluster = 0;
    size_t count = 0;

    for (size_t at = 0; node_set_seek(&rest, &at);) {
        const struct shared_class *shared = node_index_class_at(&nodes->index, at);

        groups[count++] =
            (struct node_group){&shared->class, node_set_remove_members(&rest, &shared->members)};
    }
    TABLE_EACH (row, &nodes->index.classes) {
        cluster |= ((const struct shared_class *)row.value)->class.traits;
    }
    TABLE_EACH (row, &nodes->pools) {
        const struct node_pool *pool = row.value;

        cluster |= pool->class.traits;
        if (node_pool_may_serve(pool, pod_spec)) {
            groups[count++] = (struct node_group){&pool->class, 0};
        }
    }
    qsort(groups, count, sizeof *groups, compare_groups);
    size_t size = sizeof(struct remembered_selection) + count * sizeof *groups;
    struct remembered_selection *selection = memory_new(size);
    selection->cluster = cluster;
    selection->count = count;
    memcpy(selection->groups, groups, count * sizeof *groups);
    table_put(&nodes->selections, id->data, selection);
    nodes->remembered_bytes += id->size + size;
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
    size_t count = table_count(&nodes->index.by_name);
    if (count > 0 && id.size > NODES_MATCH_LIMIT / count) {
        pthread_mutex_unlock(&nodes->lock);
        return (struct node_selection){0};
    }
    if (nodes->remembered_bytes > REMEMBERED_LIMIT) {
        forget_selections(nodes);
    }
    const struct remembered_selection *selection = table_get(&nodes->selections, id.data);
    if (selection == NULL) {
        selection = remember_selection(nodes, pod_spec, &id);
    }
    return (struct node_selection){nodes, selection->cluster, selection->groups, selection->count};
}

void node_selection_append_classes(const struct node_selection *selection, struct text *out)
{
    text_printf(out, "%s %u", selection->locked != NULL ? "known" : "unknown", selection->cluster);
    for (size_t i = 0; i < selection->count; i++) {
        text_append(out, "\n\n");
        text_append(out, selection->groups[i].class->id);
    }
}

bool node_selection_is_startup(const struct node_selection *selection, const struct taint *taint)
{
    TABLE_EACH (row, &selection->locked->pools) {
        if (node_pool_starts_with(row.value, taint->key)) {
            return true;
        }
    }
    return taint->is_startup;
}

static bool keeps_pod(const json_object *pod_spec, const struct node_class *class)
{
    return scheduling_obstacle(pod_spec, doc_at(pod_spec, "tolerations"), class) == NULL;
}

/* A new set of the nodes that run the DaemonSet pod. */
static struct node_set running(const struct node_index *index, const json_object *pod_spec)
{
    struct node_set selected = node_selector_match(index, pod_spec);
    AUTO_NODE_SET struct node_set rest = node_set_empty(index->position_count);

    node_set_unite(&rest, &selected);
    for (size_t at = 0; node_set_seek(&rest, &at);) {
        const struct shared_class *shared = node_index_class_at(index, at);

        node_set_remove_members(&rest, &shared->members);
        if (!keeps_pod(pod_spec, &shared->class)) {
            node_set_remove_members(&selected, &shared->members);
        }
    }
    return selected;
}

size_t nodes_count_places(struct nodes *nodes, const json_object *pod_spec, bool is_daemon,
                          const char *topology_key, size_t most)
{
    const struct node_index *index = &nodes->index;
    struct amounts asked = scheduling_asked(pod_spec);
    AUTO(table_done) struct table places = {0};

    pthread_mutex_lock(&nodes->lock);
    AUTO_NODE_SET struct node_set rest = node_selector_match(index, pod_spec);
    for (size_t at = 0; table_count(&places) < most && node_set_seek(&rest, &at); at++) {
        const struct node *node = &index->by_position[at]->node;

        if (!scheduling_has_room(node->allocatable, asked)) {
            continue;
        }
        if (!scheduling_fits(pod_spec, is_daemon, node->class)) {
            node_set_remove_members(&rest, &node_index_class_at(index, at)->members);
            continue;
        }
        const char *domain = topology_key != NULL ? node_label(node, topology_key) : NULL;
        table_put(&places, text_or(domain, node->name), NULL);
        if (!text_is_empty(domain)) {
            node_set_remove_members(&rest, node_index_labelled(index, topology_key, domain));
        }
    }
    pthread_mutex_unlock(&nodes->lock);
    return table_count(&places);
}

bool nodes_selects_any(struct nodes *nodes, const json_object *pod_spec)
{
    pthread_mutex_lock(&nodes->lock);
    AUTO_NODE_SET struct node_set selected = node_selector_match(&nodes->index, pod_spec);
    pthread_mutex_unlock(&nodes->lock);
    return node_set_seek(&selected, &(size_t){0});
}

bool nodes_admit(struct nodes *nodes, const json_object *pod_spec, const char *name)
{
    pthread_mutex_lock(&nodes->lock);
    const struct stored_node *stored = table_get(&nodes->index.by_name, name);
    AUTO_NODE_SET struct node_set selected = node_selector_match(&nodes->index, pod_spec);
    bool admits = stored == NULL || (node_set_has(&selected, stored->position) &&
                                     keeps_pod(pod_spec, stored->node.class));
    pthread_mutex_unlock(&nodes->lock);
    return admits;
}

struct amounts nodes_allocatable(struct nodes *nodes, const char *name)
{
    pthread_mutex_lock(&nodes->lock);
    const struct stored_node *stored = table_get(&nodes->index.by_name, name);
    struct amounts allocatable = stored != NULL ? stored->node.allocatable : (struct amounts){0};
    pthread_mutex_unlock(&nodes->lock);
    return allocatable;
}

bool nodes_is_in_transit(struct nodes *nodes, const char *name)
{
    bool is_in_transit = false;

    pthread_mutex_lock(&nodes->lock);
    const struct stored_node *stored = table_get(&nodes->index.by_name, name);
    for (size_t i = 0; stored != NULL && i < stored->node.class->taint_count; i++) {
        is_in_transit |= stored->node.class->taints[i].is_passing;
    }
    pthread_mutex_unlock(&nodes->lock);
    return is_in_transit;
}

size_t nodes_count_running(struct nodes *nodes, const json_object *pod_spec, int64_t *version)
{
    pthread_mutex_lock(&nodes->lock);
    AUTO_NODE_SET struct node_set set = running(&nodes->index, pod_spec);
    *version = nodes->index.version;
    pthread_mutex_unlock(&nodes->lock);
    return node_set_count(&set);
}

/* Whether the node ran the pod at that version. `selection` is the text of what the pod selects. */
static bool ran_at(const struct stored_node *stored, const json_object *pod_spec,
                   const char *selection, int64_t version)
{
    const struct node_class *class = stored->node.class;

    if (stored->taint_versions == NULL) {
        return false;
    }
    for (size_t i = 0; i < class->taint_count; i++) {
        if (stored->taint_versions[i] <= version &&
            !scheduling_tolerates_taint(pod_spec, doc_at(pod_spec, "tolerations"),
                                        &class->taints[i])) {
            return false;
        }
    }
    AUTO_FREE char *keys = text_copy(stored->relabelled);
    for (char *rest = keys; !text_is_empty(rest);) {
        if (strstr(selection, strsep(&rest, "\n")) != NULL) {
            return false;
        }
    }
    return true;
}

json_object *nodes_evicted_new(struct nodes *nodes, const json_object *pod_spec, int64_t since,
                               const json_object *known)
{
    json_object *evicted = doc_object_new();
    AUTO_TEXT struct text selection = {0};

    scheduling_append_selection(pod_spec, &selection);
    pthread_mutex_lock(&nodes->lock);
    AUTO_NODE_SET struct node_set selected = node_selector_match(&nodes->index, pod_spec);
    for (size_t at = 0; node_set_seek(&selected, &at); at++) {
        const struct stored_node *stored = nodes->index.by_position[at];

        if (doc_at(known, stored->node.name) != NULL ||
            ran_at(stored, pod_spec, selection.data, since)) {
            const struct taint *taint = scheduling_evictor(pod_spec, stored->node.class);

            doc_set_string(evicted, stored->node.name, taint != NULL ? taint->key : NULL);
        }
    }
    pthread_mutex_unlock(&nodes->lock);
    return evicted;
}

/* The nodes that run only one of two pods, as they are being visited. */
struct side {
    struct node_set nodes;
    size_t count;
    size_t left;
    size_t at;
};

static struct side side_of(const struct node_index *index, const struct node_set *own,
                           const struct node_set *other, size_t most)
{
    struct side side = {.nodes = node_set_empty(index->position_count)};

    node_set_unite(&side.nodes, own);
    node_set_keep(&side.nodes, other, false);
    node_set_seek(&side.nodes, &side.at);
    side.count = node_set_count(&side.nodes);
    side.left = side.count < most ? side.count : most;
    return side;
}

bool nodes_compare(struct nodes *nodes, const json_object *first, const json_object *second,
                   size_t most, nodes_visit *visit, void *context)
{
    const struct node_index *index = &nodes->index;

    pthread_mutex_lock(&nodes->lock);
    bool any = table_count(&index->by_name) > 0;
    AUTO_NODE_SET struct node_set with_first = running(index, first);
    AUTO_NODE_SET struct node_set with_second = running(index, second);
    struct side only_first = side_of(index, &with_first, &with_second, most);
    struct side only_second = side_of(index, &with_second, &with_first, most);
    while (only_first.left + only_second.left > 0) {
        bool runs_first =
            only_second.left == 0 || (only_first.left > 0 && only_first.at < only_second.at);
        struct side *side = runs_first ? &only_first : &only_second;

        visit(context, index->by_position[side->at++]->node.name, runs_first, side->count);
        node_set_seek(&side->nodes, &side->at);
        side->left--;
    }
    pthread_mutex_unlock(&nodes->lock);
    node_set_done(&only_first.nodes);
    node_set_done(&only_second.nodes);
    return any;
}

size_t nodes_position_count(const struct nodes *nodes)
{
    return nodes->index.position_count;
}

const struct node *nodes_at(const struct nodes *nodes, size_t position)
{
    const struct stored_node *stored = nodes->index.by_position[position];

    return stored != NULL ? &stored->node : NULL;
}

struct node_set nodes_running(const struct nodes *nodes, const json_object *daemon_pod_spec)
{
    return running(&nodes->index, daemon_pod_spec);
}
