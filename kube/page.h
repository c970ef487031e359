/* One page of a list, read an item at a time: a tree of the whole page would take many times the
 * memory of its text. */
#pragma once

#include "kube/client.h"

struct page {
    json_object *metadata; /* the list's own; the caller releases it */
    bool stopped;          /* the visitor returned false */
};

/* Checks all of the text before the first visit. Items get the given apiVersion and kind. */
bool page_read(const struct text *body, const struct kube_list *list, const char *api_version,
               const char *kind, struct page *out, struct error *err);
