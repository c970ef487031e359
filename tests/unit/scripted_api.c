#include "tests/unit/scripted_api.h"

#include <arpa/inet.h>
#include <microhttpd.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "tests/unit/scratch.h"
#include "tests/unit/unit.h"

struct scripted_api {
    struct MHD_Daemon *daemon;
    struct kube_client *client;
    struct text url;
    struct text body;
    struct text taken;
    pthread_mutex_t lock; /* guards the two below */
    const struct scripted_answer *next;
    struct text requests;
};

static void *note_url(void *context, const char *url,
                      struct MHD_Connection *connection __attribute__((unused)))
{
    struct scripted_api *api = context;

    text_truncate(&api->url, 0);
    text_truncate(&api->body, 0);
    text_append(&api->url, url);
    return NULL;
}

static enum MHD_Result answer(void *context, struct MHD_Connection *connection,
                              const char *path __attribute__((unused)), const char *method,
                              const char *version __attribute__((unused)), const char *upload,
                              size_t *upload_size, void **started)
{
    struct scripted_api *api = context;
    const char *type = MHD_lookup_connection_value(connection, MHD_HEADER_KIND, "Content-Type");

    if (*started == NULL || *upload_size > 0) {
        text_append_bytes(&api->body, upload, *upload_size);
        *upload_size = 0;
        *started = api;
        return MHD_YES;
    }
    pthread_mutex_lock(&api->lock);
    struct scripted_answer next = *api->next;
    api->next += next.code != 0;
    text_printf(&api->requests, "%s %s", method, api->url.data);
    if (type != NULL) {
        text_printf(&api->requests, " %s %s", type, text_string(&api->body));
    }
    text_append(&api->requests, "\n");
    pthread_mutex_unlock(&api->lock);
    if (next.code == HANG_UP) {
        return MHD_NO;
    }
    const char *body = text_or(next.body, "");
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(body), (void *)body, MHD_RESPMEM_MUST_COPY);
    if (next.header != NULL) {
        MHD_add_response_header(response, next.header, next.value);
    }
    enum MHD_Result result =
        MHD_queue_response(connection, next.code != 0 ? next.code : 500, response);
    MHD_destroy_response(response);
    return result;
}

struct scripted_api *scripted_api_new(const struct scripted_answer *script)
{
    struct scripted_api *api = memory_new(sizeof *api);
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    struct error err;

    pthread_mutex_init(&api->lock, NULL);
    api->next = script;
    api->daemon =
        memory_check(MHD_start_daemon(MHD_USE_INTERNAL_POLLING_THREAD | MHD_USE_ITC, 0, NULL, NULL,
                                      answer, api, MHD_OPTION_SOCK_ADDR, &address,
                                      MHD_OPTION_URI_LOG_CALLBACK, note_url, api, MHD_OPTION_END));
    AUTO_FREE char *kubeconfig =
        text_format("{current-context: c, contexts: [{name: c, context: {cluster: c}}], "
                    "clusters: [{name: c, cluster: {server: 'http://127.0.0.1:%u/'}}]}",
                    MHD_get_daemon_info(api->daemon, MHD_DAEMON_INFO_BIND_PORT)->port);
    scratch_write("scripted.kubeconfig", kubeconfig);
    assert_true(kube_client_new(&(struct kube_options){.kubeconfig = "scripted.kubeconfig"},
                                &api->client, &err));
    return api;
}

void scripted_api_free(struct scripted_api *api)
{
    kube_client_free(api->client);
    MHD_stop_daemon(api->daemon);
    pthread_mutex_destroy(&api->lock);
    text_done(&api->url);
    text_done(&api->body);
    text_done(&api->taken);
    text_done(&api->requests);
    free(api);
}

struct kube_client *scripted_api_client(const struct scripted_api *api)
{
    return api->client;
}

const char *scripted_api_requests(struct scripted_api *api)
{
    text_done(&api->taken);
    pthread_mutex_lock(&api->lock);
    api->taken = api->requests;
    api->requests = (struct text){0};
    pthread_mutex_unlock(&api->lock);
    return text_string(&api->taken);
}
