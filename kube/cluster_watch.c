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

static const struct followed watched[] = {
    {{"", "v1", .kind = "Node"},
     FOLLOW_WHOLE,
     .is_awaited = true,
     .shape = node_shape,
     .if_unread = "list nodes, so until it can, no toleration is added unasked"},
    {{NODE_POOL_GROUP, .kind = NODE_POOL_KIND},
     FOLLOW_WHOLE,
     .is_awaited = true,
     .shape = node_pool_shape,
     .if_unread = "list Karpenter's NodePools, so only the taints of existing nodes are seen"},
    {{"", "v1", .kind = "Namespace"},
     FOLLOW_WHOLE,
     .is_awaited = true,
     .shape = bare_namespace,
     .if_unread =
         "list namespaces, so their toleration whitelists and node selectors are not seen"},
    {{RUNTIME_CLASS_GROUP, "v1", .kind = RUNTIME_CLASS_KIND},
     FOLLOW_WHOLE,
     .is_awaited = true,
     .shape = runtime_class,
     .if_unread = "list RuntimeClasses, so a pod that has one is brought to no further node"},
};

void cluster_watch_start(struct cache *cache, bool keeps_namespace_labels)
{
    for (size_t i = 0; i < ARRAY_LEN(watched); i++) {
        struct followed followed = watched[i];

        if (followed.shape == bare_namespace && keeps_namespace_labels) {
            followed.shape = labelled_namespace;
        }
        cache_follow(cache, &followed);
    }
}

bool cluster_watch_is_starting(struct cache *cache)
{
    bool is_starting = false;

    for (size_t i = 0; i < ARRAY_LEN(watched); i++) {
        is_starting |= cache_follow(cache, &watched[i]).is_starting;
    }
    return is_starting;
}

bool cluster_watch_keeps(const struct object_key *key)
{
    return key_is_of(key, "", "Namespace") ||
           key_is_of(key, RUNTIME_CLASS_GROUP, RUNTIME_CLASS_KIND);
}

struct nodes *cluster_watch_nodes(struct cache *cache, const struct store *store)
{
    struct cache_state state = cache_state(cache, STORE_NODES_KEY, NULL);

    return state.is_readable && state.is_served ? store_nodes(store) : NULL;
}
