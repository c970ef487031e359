/* A client's exchanges with the API server, over a pool of connections that threads may share. Logs
 * in again after a 401. If the deadline allows, it tries again after a 429, and a read also after a
 * 5xx with Retry-After or when it was cut off. */
#pragma once

#include "base/table.h"
#include "base/thread.h"
#include "kube/api.h"

struct request;
struct response;

/* What kube/discovery.c remembers. */
struct known_kinds {
    pthread_mutex_t lock;
    struct table entries;
};

/* A copy is the same client, and may have a gate of its own. It must not outlive the original. */
struct kube_client {
    const char *server;    /* its URL, for messages */
    const char *context;   /* of the kubeconfig; NULL in a pod */
    const char *name;      /* the context, or else the URL */
    const char *namespace; /* of that context */
    struct kube_gate gate; /* for requests about objects; may be {0} */
    struct transport *transport;
    struct known_kinds *kinds;
};

/* Reads the settings, and contacts nothing. If attended, an exec plugin runs now, so that
 * no request's deadline hurries a person. Succeeds with *out NULL when no cluster is configured
 * anywhere; settings that are present but broken are an error. */
bool kube_client_new(const struct kube_options *options, struct kube_client **out,
                     struct error *err);
void kube_client_free(struct kube_client *client);
DEFINE_CLEANUP(kube_client)

/* Makes every call fail within about a second, so that threads can be joined. */
void kube_client_cancel(struct kube_client *client);

/* Any 404 is KUBE_NOT_FOUND: see names_object. Sets err unless the result is KUBE_OK. */
enum kube_status transport_send(struct transport *transport, const struct request *request,
                                struct response *response, struct error *err);
