/* An HTTP or HTTPS listener. One thread of its own serves every connection, and hands work that
 * has to wait to others. */
#pragma once

#include "http/options.h"

struct http;

bool http_start(const struct http_options *options, struct http **out, struct error *err);

/* Stops accepting, finishes the requests that it has, and closes. */
void http_free(struct http *http);
DEFINE_CLEANUP(http)

/* From now on every answer asks the client to close its connection. */
void http_drain(struct http *http);

/* Any thread may call these. */
const char *http_address(const struct http *http);
bool http_is_responsive(const struct http *http);
void http_write_metrics(const struct http *http, struct text *out);
