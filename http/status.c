#include "http/status.h"

#include "base/log.h"
#include "base/metrics.h"

static struct http_job *handle_check(const struct route *route, const struct http_request *request,
                                     struct http_reply *reply)
{
    const struct status *status = route->context;
    struct error why;
    bool passes = status->passes(status->context, route->variant, &why);

    (void)request;
    http_reply_text(reply, passes ? 200 : 503, "%s", passes ? "ok" : why.message);
    return NULL;
}

static struct http_job *handle_metrics(const struct route *route,
                                       const struct http_request *request, struct http_reply *reply)
{
    const struct status *status = route->context;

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

struct route status_route(struct status *status, enum status_check check)
{
    return (struct route){"GET", check == STATUS_READY ? "/readyz" : "/healthz", handle_check,
                          status, check};
}

bool status_listen(const char *address, struct status *status, struct http **out, struct error *err)
{
    struct http_options options = {
        .address = address,
        .routes = {status_route(status, STATUS_HEALTHY),
                   status_route(status, STATUS_READY),
                   {"GET", "/metrics", handle_metrics, .context = status}},
        .body_limit = 64 * KIB,
        .limits = {.connections = 128,
                   .buffered_bytes = MIB,
                   .request_ms = 10000,
                   .idle_ms = 120000},
    };

    return address == NULL || http_start(&options, out, err);
}
