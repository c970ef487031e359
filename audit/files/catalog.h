/* Finds the objects of an input by key and by the terms of policy/index.h, and chooses among the
 * copies of one. It is filled once and then sorted, and keeps no names, so it takes far less memory
 * than the objects do. */
#pragma once

#include "audit/files/packed.h"
#include "store/lookup.h"

/* The copies of one object that are nearest to a viewer, and equally so. The first stands for all,
 * and is a named one if there is any. There is a second only if that differs from it. */
struct tie {
    const struct origin *viewer;
    const struct catalog_object **copies;
    size_t count;
};

/* For a tie of several copies: which they are, and the way out. */
void tie_explain(const struct tie *tie, struct error *why);

/* Start from {0}. */
struct catalog {
    struct catalog_object *objects;
    size_t object_count;
    struct catalog_entry *entries;
    size_t entry_count;
    /* Who is asking: of an object's copies, lookups get the one nearest to it. NULL gets the last.
     */
    const struct origin *viewer;
    bool has_lent_named; /* a lookup has got an object that is not merely related */
    /* The widest tie of differing copies that a lookup has met, or NULL; and which of a tie's
     * copies lookups get. */
    const struct tie *tie;
    size_t choice;
    /* Lookups get nothing of what was named, but for the bare identity of an owner. */
    bool hides_named;
    bool has_hidden_owner;
};

void catalog_done(struct catalog *catalog);

/* `packed` must outlast the catalog. Lookups get it cut down to the shape, unless that is NULL. It
 * replaces an earlier object of that key from its own file or of a lower rank. */
void catalog_add(struct catalog *catalog, const char *key, const json_object *terms,
                 const struct packed *packed, const struct shape *shape);

/* Call after the last addition, and before the first lookup. */
void catalog_sort(struct catalog *catalog);

/* A new tree, from the key's namespace or else from none; or NULL. */
json_object *catalog_find(struct catalog *catalog, const struct object_query *query);

/* By the query's term. */
json_object *catalog_list_new(struct catalog *catalog, const struct list_query *query,
                              bool of_owners);
