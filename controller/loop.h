/* The continuous audit, on a thread of its own. It judges an object whenever it, or something that
 * its verdict read, has changed, and always from the state of both: never from the event. */
#pragma once

#include "kube/client.h"
#include "policy/config/config.h"

struct loop;

/* Borrows all of them until loop_free. */
struct loop *loop_start(const struct config *config, struct kube_client *client,
                        const char *namespace, const char *state_name);

/* Saves the state, and then cancels the client. */
void loop_free(struct loop *loop);

/* Any thread may call this. */
void loop_write_metrics(struct loop *loop, struct text *out);
