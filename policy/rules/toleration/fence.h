/* Tolerations cannot say "all but", and node affinity can. A fence is a few NotIn expressions that
 * keep a pod off nodes where it cannot run. It is named by the traits of those nodes. */
#pragma once

#include "model/scheduling.h"

/* One more value in each expression, which no node has. By it Holdfast and its admission policy
 * know their own, in old revisions too. */
#define FENCE_MARK "added-by-holdfast"

/* Some images do run on these, which GKE taints so that pods must ask for them. */
#define FENCE_OF_DOUBT (NODE_ARM64 | NODE_SANDBOX)

/* What the pod should keep off in a cluster whose nodes have these traits between them: all that
 * may join it, but for what the pod selects or tolerates. */
node_traits fence_needed(const json_object *pod_spec, node_traits cluster);

/* The part of a fence that these tolerations could carry a pod past. */
node_traits fence_opened_by(const json_object *tolerations, node_traits fence);

/* The first of its traits in a word, such as "windows". It must have one. */
const char *fence_word(node_traits fence);

/* All of them: "windows, virtual". */
void fence_describe(node_traits fence, struct text *out);

/* The marked one in an affinity. */
node_traits fence_in(const json_object *affinity);

/* Each returns a new affinity, or NULL where that would be empty. */
json_object *fence_removed_new(const json_object *affinity);
json_object *fence_added_new(const json_object *affinity, node_traits fence, bool is_marked);
