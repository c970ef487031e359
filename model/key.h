/* What names an object. Printed, it is the key of the store, the queue and the state. */
#pragma once

#include "model/object.h"

struct api_version;

/* With a NULL name it names a collection. Every part may be untrusted text. */
struct object_key {
    const char *group;   /* NULL or "" for the core group */
    const char *version; /* used if it is served; otherwise, or if NULL, the preferred one */
    const char *kind;
    const char *namespace; /* ignored for a cluster-scoped kind; of a collection, NULL means all */
    const char *name;
};

/* Borrows from the object, and from `api`, which it fills. */
struct object_key key_of_object(const json_object *object, struct api_version *api);

/* "group/kind/namespace/name". No part but the last can hold a slash. */
char *key_print(const struct object_key *key);

/* That of an object's own key. */
char *key_print_of(const json_object *object);

/* That of all objects of the key's kind. */
char *key_print_kind(const struct object_key *key);

/* What the keys of a collection's objects start with. */
char *key_prefix_new(const struct object_key *collection);

/* The reverse of key_print. Cuts `text` up, and borrows from it. */
struct object_key key_split(char *text);

bool key_is_of(const struct object_key *key, const char *group, const char *kind);
