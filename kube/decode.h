/* The two answers that hold many objects: a page of a list, and the events of a watch. Both are
 * read an object at a time, since a tree of them all would take many times the memory. */
#pragma once

#include "base/text.h"
#include "kube/api.h"

/* Visitors get objects with the ref's kind, in the resource's version. */
struct decoder {
    const struct kube_list *list;
    const struct object_key *ref;
    const struct kube_resource *resource;
    struct text *resource_version; /* gets where a watch goes on from; for a list it may be NULL */
    struct error *err;
    enum kube_status status; /* other than KUBE_OK once it has failed */
};

/* Checks all of the text before the first visit. Gives the token to go on with, which the caller
 * frees, or NULL once the list has ended or failed. */
char *decode_page(struct decoder *decoder, const struct text *body);

/* One line of a watch. The context is a decoder. False once it has failed. */
bool decode_event(void *context, const char *line, size_t size);
