/* An HTTP server on loopback that gives set answers in order, and a client for it. It shows the
 * exact requests, and faults that a real API server cannot be made to show. Needs scratch.h. */
#pragma once

#include "kube/client.h"

struct scripted_answer {
    unsigned code; /* 0 ends the script; later requests get 500 */
    const char *body;
    const char *header;
    const char *value;
};

/* In place of a code: it reads the request, and closes the connection. */
#define HANG_UP 1

#define SCRIPT(...) ((const struct scripted_answer[]){__VA_ARGS__, {0}})
#define ANSWER(status, json)             \
    {                                    \
        .code = (status), .body = (json) \
    }

struct scripted_api;

struct scripted_api *scripted_api_new(const struct scripted_answer *script);
void scripted_api_free(struct scripted_api *api);
DEFINE_CLEANUP(scripted_api)
#define AUTO_API AUTO(scripted_api_cleanup)

struct kube_client *scripted_api_client(const struct scripted_api *api);

/* A line for each request so far: the method, the raw URL, and any content type and body. Lasts
 * until the next call, which starts afresh. */
const char *scripted_api_requests(struct scripted_api *api);
