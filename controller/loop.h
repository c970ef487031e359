/* The continuous audit, on a thread of its own. It judges an object whenever it, or something that
 * its verdict read, has changed, and always from the state of both: never from the event. */
#pragma once

#include "kube/client.h"
#include "policy/config/config.h"

/* All of it is borrowed until loop_free. */
struct loop_options {
    const struct config *config;
    struct kube_client *client;
    const char *namespace;
    const char *state_name;
};

struct loop;

struct loop *loop_start(const struct loop_options *options);

/* Saves the state, and then cancels the client. */
void loop_free(struct loop *loop);

/* Any thread may call this. */
void loop_write_metrics(struct loop *loop, struct text *out);
