/* Objects by name. They are kept as text, which takes a tenth of the memory of their trees. */
#pragma once

#include "base/table.h"
#include "model/lookup.h"
#include "model/object.h"

struct inventory {
    struct table texts;
};

struct inventory inventory_empty(void);
void inventory_done(struct inventory *inventory);

/* "group/kind/namespace/name". No part but the last can hold a slash. */
char *inventory_key(const struct lookup_key *key);

/* An object's own key. Borrows from both; `api` is its apiVersion, split. */
struct lookup_key inventory_key_of(const json_object *object, const struct api_version *api);

/* The reverse of inventory_key. Cuts `text` up, and borrows from it. */
struct lookup_key inventory_key_split(char *text);

void inventory_put(struct inventory *inventory, const struct lookup_key *key,
                   const json_object *object);

/* A new tree, from the key's namespace or else from none; or NULL. */
json_object *inventory_find(const struct inventory *inventory, const struct lookup_key *key);
