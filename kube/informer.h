/* Keeps one collection up to date in the store, by a list and a watch on a thread of its own. It
 * survives dropped connections, 410 Gone, 403 and a CRD that comes and goes, and backs off while
 * they last. What was last seen still stands meanwhile. Any thread may call these. */
#pragma once

#include "kube/client.h"
#include "store/store.h"

enum following {
    FOLLOW_WHOLE,
    FOLLOW_OUTLINES, /* every object, and whole as far as there is room */
    FOLLOW_COPIES,   /* as many as there is room for. It ends if the kind goes. */
    /* For kinds that are too many or too secret to list: only what was read live is kept, until it
     * changes. */
    FOLLOW_CHANGES,
    FOLLOW_INDEXED, /* outlines of those that the store needs, and changes of the rest */
};

struct followed {
    struct object_key collection; /* copied; with a name, only that object */
    enum following following;
    /* The informer sets the visitors, field_selector and metadata_only. The rest is borrowed. */
    struct kube_list list;
    bool is_awaited;       /* its first list holds up the start */
    const char *if_unread; /* for the log, after "may not" or "could not"; or NULL */
};

struct watch_state {
    bool is_followed;
    enum following following;
    bool is_served;
    bool is_readable;  /* it has been listed, or is known not to be served */
    bool is_coming;    /* its first list is still to come */
    bool is_failing;   /* so changes may go unseen */
    bool is_forbidden; /* that is why */
    bool is_starting;  /* its first list is still coming in, and has neither stalled nor failed */
    /* With `watch_seconds`: nothing shows the watch to be dead or behind. A quiet one looks like a
     * dead one until it fails to end on time, so this is wrong for at most that long and 2 s more.
     */
    bool is_current;
    bool has_ended;    /* and has left nothing in the store; informer_free does not wait */
    int64_t listed_us; /* the store has all changes from before then, by clock_now_us() */
};

struct informer;

/* Borrows the first three. `changes` may be NULL. */
struct informer *informer_start(const struct kube_client *client, struct store *store,
                                struct changes *changes, const struct followed *followed);

/* From now on it reports no failure, and its thread ends, usually within a second. With `retires`
 * it then takes its objects out of the store. */
void informer_stop(struct informer *informer, bool retires);

/* Call kube_client_cancel first, or this may wait for discovery to time out. */
void informer_free(struct informer *informer);

/* `why`, unless NULL, gets the cause if it is not readable. Such a caller has just met a reference
 * to the kind, so a pause after a failure is cut short. */
struct watch_state informer_state(struct informer *informer, struct error *why);

/* Keeps a copy of what a live read found, if the watch will tell when that is out of date. `object`
 * is NULL if it does not exist. */
void informer_keep(struct informer *informer, struct object_key key, json_object *object,
                   int64_t read_us);
