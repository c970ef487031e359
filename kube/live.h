/* Answers a lookup's queries by asking the API server. */
#pragma once

#include "kube/client.h"
#include "store/lookup.h"

struct live {
    struct kube_client *client;
    const struct shape *shape; /* for a query that has none */
    int64_t deadline_ms;       /* for all queries together */
    bool under_chart;          /* after a 403, name the chart value that grants access */
    bool gets_by_list;         /* for one who may list a kind, and not get its objects */
};

enum lookup_status live_get(const struct live *live, const struct object_query *query,
                            json_object **out, struct error *why);
enum lookup_status live_list(const struct live *live, const struct list_query *query,
                             json_object **out, struct error *why);

/* For a key of SCHEMA_KIND: the name of that CustomResourceDefinition, which the caller frees. */
enum lookup_status live_find_crd(const struct live *live, const struct object_key *key, char **name,
                                 struct error *why);

void live_write_metrics(struct text *out);
