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

void inventory_put(struct inventory *inventory, const struct lookup_key *key,
                   const json_object *object);

/* A new tree, from the key's namespace or else from none; or NULL. */
json_object *inventory_find(const struct inventory *inventory, const struct lookup_key *key);
