/* The /mutate, /keep and /validate routes. */
#pragma once

#include "http/route.h"
#include "kube/cluster_watch.h"
#include "kube/owner_watch.h"
#include "policy/config/config.h"

#define WEBHOOK_LOOKUP_DEADLINE_MS 2000

struct webhook {
    const struct config *config;
    struct kube_client *client;  /* NULL with no cluster */
    struct cluster_watch *watch; /* likewise */
    struct owner_watch *owners;  /* likewise */
};

struct route webhook_mutate_route(struct webhook *webhook);
struct route webhook_keep_route(struct webhook *webhook);
struct route webhook_validate_route(struct webhook *webhook);
