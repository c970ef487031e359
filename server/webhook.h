/* The /mutate, /keep and /validate routes. */
#pragma once

#include <pthread.h>

#include "http/route.h"
#include "server/reads.h"

#define WEBHOOK_LOOKUP_DEADLINE_MS 2000
#define WEBHOOK_TIERS 2

struct webhook {
    const struct config *config;
    struct server_view view;
    pthread_mutex_t lock;
    pthread_cond_t turn_ended;
    size_t turns[WEBHOOK_TIERS]; /* the reviews that hold a large answer, by its size */
};

/* Call it before the first review. */
void webhook_init(struct webhook *webhook);

struct route webhook_mutate_route(struct webhook *webhook);
struct route webhook_keep_route(struct webhook *webhook);
struct route webhook_validate_route(struct webhook *webhook);
