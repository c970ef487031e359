/* Objects by name. They are kept as text, which takes a tenth of the memory of their trees. */
#pragma once

#include "base/multimap.h"
#include "model/lookup.h"
#include "model/object.h"

struct inventory {
    struct table texts;
    struct multimap index; /* from the terms of policy/index.h to keys */
};

struct inventory inventory_empty(void);
void inventory_done(struct inventory *inventory);

/* Cut down to the key's shape, if it has one. */
void inventory_put(struct inventory *inventory, const struct lookup_key *key,
                   const json_object *object);

/* Under its own key and its terms, cut down to the shape unless that is NULL. */
void inventory_add(struct inventory *inventory, const json_object *object,
                   const struct shape *shape);

/* A new list of the objects that have the term, and that the key accepts if it has a filter. */
json_object *inventory_indexed_new(const struct inventory *inventory, const char *term,
                                   const struct lookup_key *key);

/* A new tree, from the key's namespace or else from none; or NULL. */
json_object *inventory_find(const struct inventory *inventory, const struct lookup_key *key);
