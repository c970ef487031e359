/* The source of a review's lookups. On the listener's thread it has only what the watches keep. */
#pragma once

#include "kube/cache.h"
#include "policy/config/config.h"

/* Starts to follow what a server keeps of its cluster. */
struct cache *reads_cache_new(struct kube_client *client, const struct config *config);
void reads_write_metrics(struct cache *cache, struct text *out);

/* The context of reads_source. Set the first, and one of the next two. */
struct reads {
    struct cache *cache; /* NULL with no cluster */
    const struct live *live;
    const char *refusal; /* why nothing can be read live */
    bool takes_copies;   /* of owners, which may be a moment old */
    bool was_refused;
    bool gave_a_copy;
};

extern const struct lookup_source reads_source;
