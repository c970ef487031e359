#include "kube/cluster_watch.h"

#include "model/needs.h"
#include "model/tolerations.h"

static const struct shape annotations[] = {{IGNORE_ANNOTATION, NULL},
                                           {TOLERATION_WHITELIST_ANNOTATION, NULL},
                                           {NODE_SELECTOR_ANNOTATION, NULL},
                                           {OPENSHIFT_SELECTOR_ANNOTATION, NULL},
                                           {0}};
static const struct shape labelled_metadata[] = {
    {"labels", NULL}, {"name", NULL}, {"resourceVersion", NULL}, {"annotations", annotations}, {0}};
static const struct shape labelled_namespace[] = {{"metadata", labelled_metadata}, {0}};
static const struct shape bare_namespace[] = {{"metadata", labelled_metadata + 1}, {0}};

static const struct shape runtime_class[] = {
    {"metadata", SHAPE({"name", NULL}, {"resourceVersion", NULL})},
    {"scheduling", NULL},
    {"overhead", NULL},
    {0}};

static const struct object_key nodes = {"", "v1", .kind = "Node"};
static const struct object_key node_pools = {NODE_POOL_GROUP, .kind = NODE_POOL_KIND};
static const struct object_key namespaces = {"", "v1", .kind = "Namespace"};
static const struct object_key runtime_classes = {RUNTIME_CLASS_GROUP, "v1",
                                                  .kind = RUNTIME_CLASS_KIND};

static void follow(struct cache *cache, struct object_key kind, const struct shape *shape,
                   const char *if_unread)
{
    cache_follow(cache, &(struct followed){
                            kind, FOLLOW_WHOLE, {.shape = shape}, .is_awaited = true, if_unread});
}

void cluster_watch_start(struct cache *cache, bool keeps_namespace_labels)
{
    follow(cache, nodes, node_shape, "list nodes, so until it can, no toleration is added unasked");
    follow(cache, node_pools, node_pool_shape,
           "list Karpenter's NodePools, so only the taints of existing nodes are seen");
    follow(cache, namespaces, keeps_namespace_labels ? labelled_namespace : bare_namespace,
           "list namespaces, so their toleration whitelists and node selectors are not seen");
    follow(cache, runtime_classes, runtime_class,
           "list RuntimeClasses, so a pod that has one is brought to no further node");
}

bool cluster_watch_keeps(const struct object_key *key)
{
    return key_is_of(key, "", "Namespace") ||
           key_is_of(key, RUNTIME_CLASS_GROUP, RUNTIME_CLASS_KIND);
}

struct watch_state cluster_watch_of_nodes(struct cache *cache)
{
    return cache_state(cache, &nodes, NULL);
}

struct nodes *cluster_watch_nodes(struct cache *cache)
{
    struct watch_state state = cluster_watch_of_nodes(cache);

    return state.is_readable && state.is_served ? store_nodes(cache->store) : NULL;
}
