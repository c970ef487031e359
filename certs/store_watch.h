/* Watches the objects of a store, so that they need not be read again while none changes. */
#pragma once

#include "certs/store.h"

struct store_watch;

struct store_watch *store_watch_start(struct kube_client *client, const struct store_names *names);

/* Call store_watch_stop, then kube_client_cancel, and then store_watch_free. Both take NULL. */
void store_watch_stop(struct store_watch *watch);
void store_watch_free(struct store_watch *watch);

/* Whether one may have changed since the last call. That is so whenever a watch does not work. */
bool store_watch_take_news(struct store_watch *watch);
