/* The owners and nodes among the manifests that `check` reads. */
#pragma once

#include "audit/files/catalog.h"
#include "audit/files/packed.h"
#include "report/report.h"

struct file_owners {
    const struct config *config;
    struct catalog objects;
    json_object *names; /* of profiles' owners and of CRDs: by kind and namespace, to apiVersions */
    struct nodes *nodes;
    struct nodes *related_nodes; /* the same without those that were named */
    bool has_named_node;
};

/* The objects must outlast the result. */
struct file_owners file_owners_of(const struct config *config, const struct packed_list *objects);
void file_owners_done(struct file_owners *owners);

/* Whether an object in the input names it as its owner, or a profile names its kind. */
bool file_owners_include(struct file_owners *owners, const json_object *object);

/* Files are never the whole cluster, so what is not in them is unknown. */
struct lookup file_owners_lookup(struct file_owners *owners);

/* Lookups from now on are for an object of this origin. */
void file_owners_view_from(struct file_owners *owners, const struct origin *origin);

/* Hand-written manifests seldom have ownerReferences. This makes the one that a profile implies
 * for such a workload, or returns NULL. */
json_object *file_owners_infer(const struct file_owners *owners, const json_object *workload);
