/* The two answers that hold many objects: a page of a list, and the events of a watch. Both are
 * read an object at a time, since a tree of them all would take many times the memory. */
#pragma once

#include "kube/api.h"

struct page {
    json_object *metadata; /* the list's own; the caller releases it */
    bool stopped;          /* the visitor returned false */
};

/* Checks all of the text before the first visit. Items get the given apiVersion and kind. */
bool page_read(const struct text *body, const struct kube_list *list, const char *api_version,
               const char *kind, struct page *out, struct error *err);

struct stream {
    const struct kube_watch *watch;
    const struct object_key *ref;
    const struct kube_resource *resource;
    struct text *resource_version;
    enum kube_status status; /* other than KUBE_OK once the stream has failed */
    struct error problem;
};

/* The context is a struct stream. False once the stream has failed. */
bool stream_read_line(void *context, const char *line, size_t size);
