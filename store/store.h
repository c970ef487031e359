/* Objects by key, and by the terms of an index. Lists, watches and live reads fill it. It keeps
 * abridged text, a hundredth of the size of a tree, and Nodes and NodePools as model/nodes.h does.
 * Any thread may call these. */
#pragma once

#include "store/changes.h"
#include "store/lookup.h"

#define STORE_NODES_KEY "/Node//"
#define INDEX_KIND "Index"

/* Only an outline has this member, which lists the terms that the whole object had. */
#define OUTLINE_TERMS "holdfast.dev/terms"

/* What is left of an object when its room is needed. Those that were read longest ago go first. */
enum keeping {
    KEEP_WHOLE,   /* it takes none of the room */
    KEEP_OUTLINE, /* its identity, ownerReferences and deletionTimestamp */
    KEEP_NOTHING,
};

struct store_options {
    /* A list of strings. NULL: no index. */
    json_object *(*terms_new)(const void *context, const json_object *object);
    const void *context;
    struct changes *changes; /* may be NULL */
    size_t room_bytes;
    size_t longest_text; /* a longer object never gets any of the room; 0 for no limit */
    bool needs_terms;    /* an object that has none is not kept */
};

struct store;

struct store *store_new(struct store_options options);
void store_free(struct store *store);
DEFINE_CLEANUP(store)

/* The object has its apiVersion and kind. False if it is not kept, for lack of terms. */
bool store_put(struct store *store, const json_object *object, enum keeping keeping);

/* Keeps what a live read found, which is NULL for an object that does not exist. That is no change,
 * so it fills an outline only if it is the same object, and an older one gives up its room. It adds
 * a KEEP_NOTHING if it `may_add`. */
void store_put_copy(struct store *store, const struct object_key *key, const json_object *object,
                    int64_t read_us, bool may_add);

void store_remove(struct store *store, const char *key);

/* After a list that began then, by clock_now_us(): removes what it did not have. */
void store_remove_older(struct store *store, const struct object_key *collection, int64_t than_us);

/* Frees an object's text until it changes, unless it has terms or was put again since `put_us`. */
void store_release(struct store *store, const char *key, int64_t put_us);

struct stored {
    bool is_known;       /* the store has the key */
    bool is_whole;       /* and more than an outline, or what is left after a release */
    json_object *object; /* if so, a new tree, or NULL for one that is known not to exist */
    int64_t put_us;
    int64_t read_us; /* when the last live read that found it so began, or 0 */
};

#define AUTO_STORED AUTO(stored_done)
void stored_done(struct stored *stored);

/* From the key's namespace, or else from none. */
struct stored store_get(struct store *store, const struct object_key *key);

/* By the query's term, or else by its collection. Outlines count. */
json_object *store_list_new(struct store *store, const struct list_query *query);

/* Adds the keys of a collection's objects to the set. */
void store_keys(struct store *store, const struct object_key *collection, struct table *keys);

/* The visitor must not call the store. */
void store_each_term(struct store *store, void (*visit)(void *context, const char *term),
                     void *context);

/* The key that changes when an object gains or loses the term, or one that has it changes in more
 * than its status. */
char *store_term_key_new(const char *term);

struct nodes *store_nodes(const struct store *store);
size_t store_used_room(struct store *store);
