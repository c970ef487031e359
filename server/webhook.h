/* The /mutate, /keep and /validate routes. */
#pragma once

#include <semaphore.h>

#include "http/route.h"
#include "server/reads.h"

#define WEBHOOK_TIERS 2

/* Set the first two, and call webhook_init. */
struct webhook {
    const struct config *config;
    struct cache *cache;        /* NULL with no cluster */
    sem_t turns[WEBHOOK_TIERS]; /* for the reviews that hold a large answer, by its size */
};

void webhook_init(struct webhook *webhook);

/* The route's context is a webhook, and its variant an enum stage. */
struct http_job *webhook_handle(const struct route *route, const struct http_request *request,
                                struct http_reply *reply);
