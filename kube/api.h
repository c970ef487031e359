/* What is asked of the Kubernetes API, and how it may answer. kube/client.h does the asking. */
#pragma once

#include <stdatomic.h>

#include "model/key.h"

/* How long one cluster is waited for, over all the requests of one thread. Waiting in vain uses
 * the time up, and any part of an answer about objects gives all of it back. With none left, or
 * once interrupted, every request fails. */
struct kube_patience {
    int64_t whole_ms;
    int64_t left_ms;
    const atomic_bool *is_interrupted;
    int64_t ends_ms; /* during a request */
};

struct kube_options {
    const char *kubeconfig; /* NULL: $KUBECONFIG, ~/.kube/config, then the pod's credentials */
    const char *context;    /* NULL: the current context */
    bool attended;          /* a person may be at the terminal, and exec plugins can ask them */
    bool withholds_input;   /* from all of them but those that always need it */
    struct kube_patience *patience; /* borrowed; NULL for no limit */
};

enum kube_status {
    KUBE_OK,
    KUBE_NOT_FOUND,    /* the API server says that the object does not exist */
    KUBE_NO_SUCH_KIND, /* the API server says that it does not serve the kind */
    KUBE_FORBIDDEN,
    KUBE_CONFLICT, /* 409: the resourceVersion has moved, or the name is taken */
    KUBE_GONE,     /* 410: the resourceVersion is too old */
    KUBE_REFUSED,  /* 400, 413 or 422: it will not do this, and has not */
    KUBE_FAILED,   /* anything else, timeouts included: the answer is not known */
};

/* Is asked as an answer comes in, and each second while none does. It may wait. False ends the call
 * with KUBE_FAILED. */
struct kube_gate {
    bool (*admits)(void *context, size_t buffered_bytes, struct error *why);
    void *context;
};

struct kube_resource {
    char version[64];
    char plural[64];
    bool namespaced;
};

/* Borrows an object, which has its apiVersion and kind. False ends the list early, with KUBE_OK. */
typedef bool kube_visit(void *context, json_object *object);

/* For reading all of a large collection, with memory to spare. kubectl asks for as many. */
#define KUBE_BULK_PAGE_ITEMS 500

/* Which objects of a collection a list or a watch is to report, and to whom. */
struct kube_list {
    const char *field_selector;
    const char *label_selector;
    const struct shape *shape; /* of one item; for a watch it must keep the resourceVersion */
    bool metadata_only;        /* ask for PartialObjectMetadata */
    int page_items;            /* 0 for the usual number */
    int64_t page_timeout_ms;   /* for each page, retries included */
    int64_t deadline_ms;       /* if set, for all pages together, in place of that */
    bool may_lag;              /* lets the API server answer from its cache */
    int watch_seconds;         /* after which the API server ends a watch; 0 for a few minutes */
    kube_visit *visit;
    kube_visit *visit_deleted; /* for a watch */
    void *context;
};
