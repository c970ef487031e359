/* libcurl's global state. */
#pragma once

/* Call before any other use of libcurl, from any thread and as often as you like. */
void libcurl_start(void);
