/* The owners and nodes among the manifests that `check` reads. */
#pragma once

#include "audit/inventory.h"
#include "audit/report/report.h"

struct file_owners {
    const struct config *config;
    struct inventory objects;
    json_object *names; /* by kind and namespace, each name to its apiVersion */
    struct nodes *nodes;
    json_object *operators; /* their Deployments */
};

struct file_owners file_owners_empty(const struct config *config);
void file_owners_done(struct file_owners *owners);

/* A manifest_reader's visit, with a struct file_owners as its context. */
void file_owners_add(void *context, json_object *object, const struct source *source);

/* A lookup, with the same context. Files are never the whole cluster, so what is not in them is
 * unknown. */
enum lookup_status file_owners_get(void *context, const struct lookup_key *key, json_object **out,
                                   struct error *why);

/* A node_source's function, with the same context. */
struct nodes *file_owners_nodes(void *context);

/* Hand-written manifests seldom have ownerReferences. This makes the list that a profile implies
 * for such a workload, or returns NULL. */
json_object *file_owners_infer(const struct file_owners *owners, const json_object *workload);
