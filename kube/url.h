/* The one place that puts text into a URL. */
#pragma once

#include "base/error.h"
#include "base/text.h"

/* False for "", "." and "..", and for text with '/' or '%'. Kubernetes allows no such name, and
 * escaping is not enough: the API server decodes a path before it splits it. */
bool url_is_segment(const char *text);

/* Appends a slash and the escaped segment. `what` names it in the error. */
bool url_append_segment(struct text *url, const char *what, const char *segment, struct error *err);

/* Appends /api/VERSION or /apis/GROUP/VERSION. A NULL version is left out. */
bool url_append_group(struct text *url, const char *group, const char *version, struct error *err);

/* An empty value is left out. */
void url_append_query(struct text *url, const char *key, const char *value);

void url_append_escaped(struct text *url, const char *text);

/* A copy whose URLs have no USER:PASSWORD. `login`, unless NULL, gets the first, still escaped. */
char *url_without_login_new(const char *text, char **login);
