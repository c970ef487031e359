/* The source of a review's lookups. On the listener's thread it has only what the watches keep. */
#pragma once

#include "kube/cluster_watch.h"
#include "policy/config/config.h"

/* What a server keeps of its cluster. All NULL with no cluster. */
struct server_view {
    struct kube_client *client;
    struct store *store;
    struct cache *cache;
};

/* Set the client first. Call server_view_stop before the client is freed. */
void server_view_start(struct server_view *view, const struct config *config);
void server_view_stop(struct server_view *view);

bool server_view_is_starting(const struct server_view *view);
void server_view_write_metrics(const struct server_view *view, struct text *out);

/* The context of reads_source. Set the first, and one of the next two. */
struct reads {
    const struct server_view *view;
    const struct live *live;
    const char *refusal; /* why nothing can be read live */
    bool takes_copies;   /* of owners, which may be a moment old */
    bool was_refused;
    bool gave_a_copy;
};

extern const struct lookup_source reads_source;
