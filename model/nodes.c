#include "model/nodes.h"

#include <pthread.h>
#include <stdlib.h>

#include "model/node_selector.h"
#include "model/tolerations.h"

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
    struct node_index pools;
    struct table selections; /* by needs_append_selection, until a node changes */
    size_t remembered_bytes;
};

struct nodes *nodes_new(void)
{
    struct nodes *nodes = memory_new(sizeof *nodes);

    pthread_mutex_init(&nodes->lock, NULL);
    nodes->index = node_index_empty();
    nodes->selections.free_value = free;
    nodes->pools = node_index_empty();
    return nodes;
}

void nodes_free(struct nodes *nodes)
{
    if (nodes != NULL) {
        node_index_done(&nodes->index);
        table_done(&nodes->selections);
        node_index_done(&nodes->pools);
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

bool nodes_put(struct nodes *nodes, const json_object *object)
{
    AUTO_JSON json_object *pool =
        text_equal(doc_string_at(object, "kind"), NODE_POOL_KIND) ? node_of_pool_new(object) : NULL;

    pthread_mutex_lock(&nodes->lock);
    bool changed =
        pool != NULL ? node_index_put(&nodes->pools, pool) : node_index_put(&nodes->index, object);
    if (changed) {
        forget_selections(nodes);
    }
    pthread_mutex_unlock(&nodes->lock);
    return changed;
}

bool nodes_remove(struct nodes *nodes, const char *key)
{
    struct node_index *index = text_starts_with(key, POOL_PREFIX) ? &nodes->pools : &nodes->index;

    pthread_mutex_lock(&nodes->lock);
    const struct stored_node *stored = table_get(&index->by_name, strrchr(key, '/') + 1);
    bool is_there = stored != NULL && nodes_hold(key);
    if (is_there) {
        node_index_remove(index, stored);
        forget_selections(nodes);
    }
    pthread_mutex_unlock(&nodes->lock);
    return is_there;
}

static const struct node_members *classmates(const struct node *node)
{
    return &((const struct shared_class *)node->class)->members;
}

static int compare_groups(const void *a, const void *b)
{
    const struct node_group *first = a;
    const struct node_group *second = b;
    int order = strcmp(first->class->id, second->class->id);

    return order != 0 ? order : first->is_barred - second->is_barred;
}

/* Empties the set. */
static void add_groups(const struct node_index *index, struct node_set *set, bool is_barred,
                       struct remembered_selection *out)
{
    for (size_t at = 0; node_set_seek(set, &at);) {
        const struct node *node = &index->by_position[at]->node;

        out->groups[out->count++] = (struct node_group){
            node->class, node_set_remove_members(set, classmates(node)), is_barred};
    }
}

static const struct remembered_selection *
remember_selection(struct nodes *nodes, const struct needs *needs, const struct text *id)
{
    const struct node_index *index = &nodes->index;
    size_t most = 2 * table_count(&index->classes) + table_count(&nodes->pools.by_name);
    struct remembered_selection *selection =
        memory_new(sizeof *selection + most * sizeof(struct node_group));
    AUTO_NODE_SET struct node_set open = node_selector_match(index, needs, true);

    if (needs->imposed != NULL) {
        AUTO_NODE_SET struct node_set barred = node_selector_match(index, needs, false);

        node_set_keep(&barred, &open, false);
        add_groups(index, &barred, true, selection);
    }
    add_groups(index, &open, false, selection);
    TABLE_EACH (row, &index->classes) {
        selection->cluster |= ((const struct shared_class *)row.value)->class.traits;
    }
    TABLE_EACH (row, &nodes->pools.by_name) {
        const struct node *pool = &((const struct stored_node *)row.value)->node;
        enum obstacle_kind kind =
            fit_obstacle(needs, pool, NULL, OBSTACLE_SELECTOR | OBSTACLE_IMPOSED).kind;

        selection->cluster |= pool->class->traits;
        if (kind != OBSTACLE_SELECTOR) {
            selection->groups[selection->count++] =
                (struct node_group){pool->class, 0, kind == OBSTACLE_IMPOSED};
        }
    }
    qsort(selection->groups, selection->count, sizeof(struct node_group), compare_groups);
    size_t size = sizeof *selection + selection->count * sizeof(struct node_group);
    selection = memory_resize(selection, 1, size);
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

struct node_selection nodes_select(struct nodes *nodes, const struct needs *needs)
{
    AUTO_TEXT struct text id = {0};

    if (nodes == NULL) {
        return (struct node_selection){0};
    }
    needs_append_selection(needs, &id);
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
        selection = remember_selection(nodes, needs, &id);
    }
    return (struct node_selection){nodes, selection->cluster, selection->groups, selection->count};
}

bool node_selection_is_startup(const struct node_selection *selection, const struct taint *taint)
{
    TABLE_EACH (row, &selection->locked->pools.classes) {
        const struct node_class *class = row.value;

        for (size_t i = 0; i < class->taint_count; i++) {
            if (class->taints[i].is_startup && text_equal(class->taints[i].key, taint->key)) {
                return true;
            }
        }
    }
    return taint->is_startup;
}

/* A new set of the nodes that have the DaemonSet's pod. */
static struct node_set running(const struct node_index *index, const struct needs *needs,
                               bool with_imposed)
{
    struct node_set selected = node_selector_match(index, needs, with_imposed);
    AUTO_NODE_SET struct node_set rest = node_set_copy(&selected);
    AUTO_JSON json_object *tolerations =
        tolerations_indexed_new(doc_array_at(needs->spec, "tolerations"));

    for (size_t at = 0; node_set_seek(&rest, &at);) {
        const struct node *node = &index->by_position[at]->node;

        node_set_remove_members(&rest, classmates(node));
        if (fit_taint(needs, tolerations, node->class) != NULL) {
            node_set_remove_members(&selected, classmates(node));
        }
    }
    return selected;
}

size_t nodes_count_places(struct nodes *nodes, const struct needs *needs, const char *topology_key,
                          size_t most)
{
    const struct node_index *index = &nodes->index;
    struct amounts room = needs_room(needs);
    AUTO(table_done) struct table places = {0};

    pthread_mutex_lock(&nodes->lock);
    AUTO_NODE_SET struct node_set rest = node_selector_match(index, needs, true);
    for (size_t at = 0; table_count(&places) < most && node_set_seek(&rest, &at); at++) {
        const struct node *node = &index->by_position[at]->node;

        if (fit_shortage(room, node) != NULL) {
            continue;
        }
        if (fit_obstacle(needs, node, NULL, OBSTACLE_TAINT | OBSTACLE_CONDITION | OBSTACLE_OS)
                .kind != OBSTACLE_NONE) {
            node_set_remove_members(&rest, classmates(node));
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
    AUTO_NODE_SET struct node_set selected =
        node_selector_match(&nodes->index, &(struct needs){.spec = pod_spec}, false);
    pthread_mutex_unlock(&nodes->lock);
    return node_set_seek(&selected, &(size_t){0});
}

struct obstacle nodes_obstacle(struct nodes *nodes, const struct needs *needs, const char *name,
                               const json_object *neighbours, unsigned sought)
{
    pthread_mutex_lock(&nodes->lock);
    const struct stored_node *stored = table_get(&nodes->index.by_name, name);
    struct obstacle obstacle = stored != NULL
                                   ? fit_obstacle(needs, &stored->node, neighbours, sought)
                                   : (struct obstacle){0};
    pthread_mutex_unlock(&nodes->lock);
    return obstacle;
}

bool nodes_admit(struct nodes *nodes, const struct needs *needs, const char *name)
{
    return nodes_obstacle(nodes, needs, name, NULL, OBSTACLES_TO_PLACING).kind == OBSTACLE_NONE;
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

size_t nodes_count_running(struct nodes *nodes, const struct needs *needs, int64_t *version)
{
    pthread_mutex_lock(&nodes->lock);
    AUTO_NODE_SET struct node_set set = running(&nodes->index, needs, false);
    *version = nodes->index.version;
    pthread_mutex_unlock(&nodes->lock);
    return node_set_count(&set);
}

/* Whether the node ran the pod at that version. `selection` is the text of what the pod selects. */
static bool ran_at(const struct stored_node *stored, const struct needs *needs,
                   const char *selection, int64_t version)
{
    const struct node_class *class = stored->node.class;

    if (stored->taint_versions == NULL) {
        return false;
    }
    for (size_t i = 0; i < class->taint_count; i++) {
        if (stored->taint_versions[i] <= version &&
            !fit_tolerates(needs, doc_at(needs->spec, "tolerations"), &class->taints[i])) {
            return false;
        }
    }
    TABLE_EACH (row, &stored->relabelled) {
        if (strstr(selection, row.key) != NULL) {
            return false;
        }
    }
    return true;
}

json_object *nodes_evicted_new(struct nodes *nodes, const struct needs *needs, int64_t since,
                               const json_object *known)
{
    json_object *evicted = doc_object_new();
    AUTO_TEXT struct text selection = {0};

    needs_append_selection(needs, &selection);
    pthread_mutex_lock(&nodes->lock);
    AUTO_NODE_SET struct node_set selected = node_selector_match(&nodes->index, needs, true);
    for (size_t at = 0; node_set_seek(&selected, &at); at++) {
        const struct stored_node *stored = nodes->index.by_position[at];

        if (doc_at(known, stored->node.name) != NULL ||
            ran_at(stored, needs, selection.data, since)) {
            const struct taint *taint = fit_evictor(needs, stored->node.class);

            doc_set_string(evicted, stored->node.name, taint != NULL ? taint->key : NULL);
        }
    }
    pthread_mutex_unlock(&nodes->lock);
    return evicted;
}

static void add_difference(const struct node_index *index, const struct node_set *own,
                           const struct node_set *other, size_t most, const char *key,
                           json_object *out)
{
    AUTO_NODE_SET struct node_set only = node_set_copy(own);

    node_set_keep(&only, other, false);
    for (size_t at = 0, listed = 0; listed < most && node_set_seek(&only, &at); at++, listed++) {
        if (listed == 0) {
            doc_set_int(doc_ensure_object(out, key), "count", (int64_t)node_set_count(&only));
        }
        doc_append(doc_ensure_array(doc_at(out, key), "names"),
                   doc_printable_new(index->by_position[at]->node.name));
    }
}

json_object *nodes_compare_new(struct nodes *nodes, const struct needs *now,
                               const struct needs *then, size_t most)
{
    const struct node_index *index = &nodes->index;
    json_object *difference = doc_object_new();

    pthread_mutex_lock(&nodes->lock);
    AUTO_NODE_SET struct node_set has = running(index, now, true);
    AUTO_NODE_SET struct node_set will_have = running(index, then, true);
    add_difference(index, &will_have, &has, most, "lacking", difference);
    add_difference(index, &has, &will_have, most, "surplus", difference);
    pthread_mutex_unlock(&nodes->lock);
    return difference;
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

struct node_set nodes_running(const struct nodes *nodes, const struct needs *needs)
{
    return running(&nodes->index, needs, true);
}
