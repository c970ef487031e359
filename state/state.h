/* What the controller must remember across restarts: one JSON record for each object, spread over
 * ConfigMaps in its namespace. docs/controller.md gives the format. For one thread. */
#pragma once

#include "base/table.h"
#include "kube/client.h"

#define STATE_SHARDS 64

struct state_shard {
    struct table records; /* key to text */
    struct table unsaved; /* the keys that have changed since it was read or written */
    char *resource_version;
};

struct state {
    struct kube_client *client;
    const char *namespace;
    const char *name; /* the ConfigMaps are NAME-state-NN, and a ConfigMap NAME owns them */
    char *owner_uid;
    struct state_shard shards[STATE_SHARDS];
};

void state_init(struct state *state, struct kube_client *client, const char *namespace,
                const char *name);
void state_done(struct state *state);

/* Fails on a format that it does not know, so that it never overwrites a later release's. */
bool state_load(struct state *state, struct error *err);

/* A new tree; an empty object if there is no record. */
json_object *state_get(const struct state *state, const char *key);

/* In memory, until state_save. An empty record is removed. */
void state_put(struct state *state, const char *key, const json_object *record);

bool state_is_saved(const struct state *state);

/* Where another controller wrote first, its records are taken in, but for those changed here. */
bool state_save(struct state *state, struct error *err);

/* Stores one record at once. If that fails, or another controller wrote first, it is not changed:
 * this is how controllers agree on who acts. */
bool state_commit(struct state *state, const char *key, const json_object *record,
                  struct error *err);

/* Adds every key that starts with the prefix to the set. */
void state_list(const struct state *state, const char *prefix, struct table *keys);
