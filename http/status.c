#include "http/status.h"

#include "base/log.h"
#include "base/metrics.h"

static void answer_check(bool (*check)(void *, struct error *), void *context,
                         struct http_reply *reply)
{
    struct error why = {"ok"};
    bool passes = check == NULL || check(context, &why);

    http_reply_text(reply, passes ? 200 : 503, "%s", passes ? "ok" : why.message);
}

static struct http_job *handle_health(void *context, const struct http_request *request,
                                      struct http_reply *reply)
{
    const struct status *status = context;

    (void)request;
    answer_check(status->is_healthy, status->context, reply);
    return NULL;
}

static struct http_job *handle_ready(void *context, const struct http_request *request,
                                     struct http_reply *reply)
{
    const struct status *status = context;

    (void)request;
    answer_check(status->is_ready, status->context, reply);
    return NULL;
}

static struct http_job *handle_metrics(void *context, const struct http_request *request,
                                       struct http_reply *reply)
{
    const struct status *status = context;

    (void)request;
    reply->status = 200;
    reply->content_type = "text/plain; version=0.0.4; charset=utf-8";
    metrics_write_process(&reply->body);
    metrics_single(&reply->body, "holdfast_log_lines_dropped_total", "counter",
                   "Log lines dropped because standard error was not being read.",
                   (double)log_dropped_lines());
    status->write_metrics(status->context, &reply->body);
    return NULL;
}

struct route status_health_route(struct status *status)
{
    return (struct route){"GET", "/healthz", handle_health, status};
}

struct route status_ready_route(struct status *status)
{
    return (struct route){"GET", "/readyz", handle_ready, status};
}

bool status_listen(const char *address, struct status *status, struct http **out, struct error *err)
{
    struct http_options options = {
        .address = address,
        .routes = status->routes,
        .body_limit = 64 * KIB,
        .limits = {.connections = 128,
                   .buffered_bytes = MIB,
                   .request_ms = 10000,
                   .idle_ms = 120000},
    };

    status->routes[0] = status_health_route(status);
    status->routes[1] = status_ready_route(status);
    status->routes[2] = (struct route){"GET", "/metrics", handle_metrics, status};
    status->routes[3] = (struct route){0};
    return address == NULL || http_start(&options, out, err);
}
