/* The continuous audit, on a thread of its own. It judges an object whenever it, or something that
 * its verdict read, has changed, and always from the state of both: never from the event. */
#pragma once

#include "kube/client.h"
#include "policy/config/config.h"

/* All of it is borrowed until auditor_free. */
struct auditor_options {
    const struct config *config;
    struct kube_client *client;
    const char *namespace;
    const char *state_name;
    bool toleration_opt_in;
};

struct auditor;

struct auditor *auditor_start(const struct auditor_options *options);

/* Saves the state, and then cancels the client. */
void auditor_free(struct auditor *auditor);

/* Any thread may call this. */
void auditor_write_metrics(struct auditor *auditor, struct text *out);
