/* The events of one watch, a line each. */
#pragma once

#include "kube/client.h"

struct stream {
    const struct kube_watch *watch;
    const struct kube_ref *ref;
    const struct kube_resource *resource;
    struct text *resource_version;
    enum kube_status status; /* other than KUBE_OK once the stream has failed */
    struct error problem;
};

/* The context is a struct stream. False once the stream has failed. */
bool stream_read_line(void *context, const char *line, size_t size);
