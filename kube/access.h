/* Asks the API server what a ServiceAccount may do. That is a question, and stores nothing. */
#pragma once

#include "kube/client.h"

/* Of a collection. False if there is no answer. */
bool access_ask(struct kube_client *client, const char *namespace, const char *account,
                const char *verb, const struct object_key *collection, int64_t deadline_ms,
                bool *may, struct error *err);
