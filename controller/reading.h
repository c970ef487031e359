/* The source of a verdict's lookups in the controller. It notes the keys that were read, so that
 * the verdict can be made again when one changes. For the loop's thread. */
#pragma once

#include "controller/context.h"

/* Set the first four, leave the rest zero, and do not move it. */
struct reading {
    struct controller_context *context;
    int64_t subject_put_us; /* when the store got the object that is judged */
    bool trusts_no_copy;    /* but the index and what was learned, which the API server lacks */
    bool is_of_owner;       /* so no outline will do for a child */
    size_t family_bytes;    /* what those take, roughly */
    struct lookup lookup;
    struct table keys;
    char *forbidden_kind; /* the key of a kind of owner that may not be read, or NULL */
    bool has_selected_nodes;
    bool is_early;     /* a kind has yet to be listed, and the reader is queued once it is */
    bool awaits_scout; /* it is early for owners, or for their children */
    bool failed;       /* a live read did, and no watch will say when it would work */
};

void reading_done(struct reading *reading);

/* A subject that reads through it, and has yet to get its object. */
struct subject reading_subject(struct reading *reading);

/* From the store alone. On LOOKUP_FOUND the object is NULL if only a part of it is kept. */
enum lookup_status reading_get_stored(struct cache *cache, const struct object_key *key,
                                      struct stored *out);

/* An owner, whole. It finds NULL for one that is not worth reading whole, since it has no child and
 * no record; the reader is queued when it may have one. */
enum lookup_status reading_get_owner(struct reading *reading, const struct object_key *key,
                                     json_object **out);
