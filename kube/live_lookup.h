/* A lookup that asks the API server every time. */
#pragma once

#include "kube/client.h"
#include "model/lookup.h"

struct live_lookup {
    struct kube_client *client;
    const struct shape *shape;
    int64_t deadline_ms; /* for all lookups together */
    bool under_chart;    /* after a 403, name the chart value that grants access */
};

/* The context is a struct live_lookup. */
enum lookup_status live_lookup_get(void *context, const struct lookup_key *key, json_object **out,
                                   struct error *why);

/* The same, but it asks for a named object by a list, for one who may list its kind and not get it.
 */
enum lookup_status live_lookup_get_by_list(void *context, const struct lookup_key *key,
                                           json_object **out, struct error *why);

void live_lookup_write_metrics(struct text *out);
