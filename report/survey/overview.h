/* What a report can show besides findings: the grid of DaemonSets, and the coverage of operators.
 */
#pragma once

#include "kube/client.h"
#include "model/nodes.h"
#include "policy/finding.h"

struct overview;

struct overview *overview_new(void);
void overview_free(struct overview *overview);

/* Call for each judged object, and at the end with their nodes. The overview may then be NULL. */
void overview_add(struct overview *overview, const struct subject *subject,
                  const struct findings *findings);
void overview_add_nodes(struct overview *overview, const struct nodes *nodes);

/* Asks a cluster which owners Holdfast may not read. */
void overview_add_access(struct overview *overview, const struct config *config,
                         struct kube_client *client, int64_t timeout_ms);

/* Adds that of one cluster, under its name unless that is NULL. */
void overview_merge(struct overview *whole, const struct overview *part, const char *cluster);

/* A list of {cluster, grid, coverage}, with one item for each part, or else for the whole. */
json_object *overview_list_new(const struct overview *overview);
