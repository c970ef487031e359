/* Lists and watches one kind on a thread of its own, until it is stopped. It survives dropped
 * connections, 410 Gone, 403 and a CRD that comes and goes, and backs off while they last. */
#pragma once

#include "kube/client.h"

enum informer_state {
    INFORMER_LISTING, /* a list is about to start */
    INFORMER_SYNCED,  /* the list has ended; objects that it did not report are gone */
    INFORMER_NO_KIND,
    INFORMER_FORBIDDEN,
    INFORMER_FAILING,
    INFORMER_RECOVERED, /* the watch is back where it had left off */
    INFORMER_ENDED,     /* it was stopped, and reports nothing more; informer_free does not wait */
};

struct informer_options {
    struct kube_client *client;
    struct object_key ref; /* copied; with a name, only that object */
    const struct shape *shape;
    bool changes_only; /* report no list, and of changes only metadata */
    /* Both run on the informer's thread. `why` is for the states that are failures. */
    void (*changed)(void *context, json_object *object, bool deleted);
    void (*moved)(void *context, enum informer_state state, const char *why);
    void *context;
    int page_items;             /* 0 for the usual number */
    int watch_seconds;          /* how long one watch runs; 0 for a few minutes */
    const char *label_selector; /* borrowed; or NULL */
    bool may_lag;               /* as in struct kube_list */
};

struct informer;

struct informer *informer_start(const struct informer_options *options);

/* For an informer with `watch_seconds`: whether a watch is running, and all changes from before it
 * have been reported. A quiet watch looks like a dead one until it fails to end on time, so this is
 * wrong for at most that long and 2 s more. */
bool informer_is_current(const struct informer *informer);

/* Cuts a long back-off short. */
void informer_hurry(struct informer *informer);

/* From now on it reports no failure, and its thread ends, usually within a second. */
void informer_stop(struct informer *informer);

/* Call kube_client_cancel first, or this may wait for discovery to time out. */
void informer_free(struct informer *informer);
