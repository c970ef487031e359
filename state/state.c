#include "state/state.h"

#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"
#include "base/phrasebook.h"
#include "model/kind.h"
#include "policy/leads.h"
#include "store/lookup.h"

#define FORMAT_ANNOTATION "holdfast.dev/state-format"
#define FORMAT "1"

enum {
    MOST_RACES = 5
};

static const struct shape shard_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"uid", NULL}, {"resourceVersion", NULL},
                       {"annotations", SHAPE({"holdfast.dev/*", NULL})})},
    {"data", NULL},
    {0},
};

void state_init(struct state *state, struct kube_client *client, const char *namespace,
                const char *name)
{
    *state = (struct state){.client = client, .namespace = namespace, .name = name};
    state->phrasebooks.free_value = phrasebook_free;
    state->lent = memory_new(sizeof *state->lent);
    for (size_t i = 0; i < STATE_SHARDS; i++) {
        state->shards[i].texts.free_value = free;
        state->shards[i].unsaved.free_value = free;
    }
}

void state_done(struct state *state)
{
    for (size_t i = 0; i < STATE_SHARDS; i++) {
        table_done(&state->shards[i].texts);
        table_done(&state->shards[i].unsaved);
        free(state->shards[i].resource_version);
    }
    table_done(&state->phrasebooks);
    table_done(&state->superseded);
    free(state->lent != NULL ? *state->lent : NULL);
    free(state->lent);
    free(state->owner_uid);
    *state = (struct state){0};
}

static size_t shard_index(const char *key)
{
    return digest_number(key) % STATE_SHARDS;
}

static char *shard_name_new(const struct state *state, size_t index)
{
    return text_format("%s-state-%02zu", state->name, index);
}

static struct object_key config_map(const struct state *state, const char *name)
{
    return (struct object_key){"", "v1", "ConfigMap", state->namespace, name};
}

static void set_version(struct state_shard *shard, char *owned_version)
{
    free(shard->resource_version);
    shard->resource_version = owned_version;
}

static char *text_new(const struct state_shard *shard, const char *key)
{
    return abridged_text_new(table_get(&shard->texts, key));
}

static void keep_text(struct state *state, struct state_shard *shard, const char *key,
                      const char *text)
{
    AUTO_FREE char *parts = text_copy(key);
    struct object_key split = key_split(parts);
    const struct kind *kind = kind_find(split.group, split.kind);
    struct phrasebook *book = phrasebook_named(&state->phrasebooks, kind != NULL ? kind->name : "");

    table_put(&shard->texts, key, phrasebook_abridge(book, text));
}

static bool is_json_object(const char *text)
{
    struct error ignored;

    return text != NULL && text[0] == '{' &&
           skim_parse(text, strlen(text), skim_drop, NULL, &ignored);
}

/* Each line is a key, a tab and a JSON object. Cuts them up, and counts those that are not. */
static size_t split_lines(char *lines, struct table *out)
{
    size_t damaged = lines == NULL;

    for (char *rest = lines; !text_is_empty(rest);) {
        char *text = strsep(&rest, "\n");
        const char *key = strsep(&text, "\t");

        if (is_json_object(text)) {
            table_put(out, key, text);
        } else {
            damaged++;
        }
    }
    return damaged;
}

/* With `lossy`, a key that is missing from what is stored was lost, not removed on purpose. */
static void merge(struct state *state, struct state_shard *shard, const struct table *stored,
                  bool lossy)
{
    TABLE_EACH (row, stored) {
        const char *before = table_get(&shard->unsaved, row.key);

        if (before != NULL && text_equal(before, row.value)) {
            continue;
        }
        AUTO_FREE char *ours = before != NULL ? text_new(shard, row.key) : NULL;
        if (before != NULL && !text_equal(ours, row.value)) {
            table_put(&state->superseded, row.key, NULL);
        }
        table_remove(&shard->unsaved, row.key);
        keep_text(state, shard, row.key, row.value);
    }
    TABLE_EACH (row, &shard->texts) {
        const char *before = table_get(&shard->unsaved, row.key);

        if (table_has(stored, row.key) || (before != NULL && before[0] == '\0')) {
            continue;
        }
        if (lossy) {
            table_put(&shard->unsaved, row.key, text_copy(""));
        } else {
            table_put(&state->superseded, row.key, NULL);
            table_remove(&shard->unsaved, row.key);
            table_remove(&shard->texts, row.key);
        }
    }
}

static bool take_in(struct state *state, struct state_shard *shard, const json_object *stored,
                    struct error *err)
{
    const char *format = object_annotation(stored, FORMAT_ANNOTATION);
    AUTO_FREE char *lines = text_copy(doc_string_at(stored, "data", "records"));
    AUTO(table_done) struct table texts = {0};

    if (!text_equal(format, FORMAT)) {
        return error_set(err,
                         "ConfigMap %s has " FORMAT_ANNOTATION
                         " \"%s\", and this release knows only " FORMAT,
                         object_name(stored), text_or(format, ""));
    }
    size_t damaged = split_lines(lines, &texts);
    if (damaged > 0) {
        AUTO_FREE char *count = text_format("%zu", damaged);

        log_warn("a state ConfigMap is damaged", "name", object_name(stored), "unreadableLines",
                 count);
    }
    merge(state, shard, &texts, damaged > 0);
    shard->must_write = damaged > 0;
    set_version(shard, text_copy(doc_string_at(stored, "metadata", "resourceVersion")));
    return true;
}

static enum kube_status read_owner(struct state *state, struct error *err)
{
    struct object_key ref = config_map(state, state->name);
    AUTO_JSON json_object *owner = NULL;
    enum kube_status status =
        kube_get(state->client, &ref, shard_shape, kube_deadline_ms(), &owner, err);

    if (status == KUBE_OK) {
        free(state->owner_uid);
        state->owner_uid = text_copy(doc_string_at(owner, "metadata", "uid"));
    }
    return status;
}

static bool take_in_deletion(struct state *state, struct state_shard *shard, const char *name,
                             struct error *err)
{
    /* In an uninstall they go with their owner, and must not be made again. */
    if (state->owner_uid != NULL && read_owner(state, err) != KUBE_OK) {
        return error_wrap(err, "ConfigMap %s was deleted, and so was its owner %s", name,
                          state->name);
    }
    log_warn("a state ConfigMap was deleted", "name", name);
    merge(state, shard, &(struct table){0}, true);
    set_version(shard, NULL);
    return true;
}

static bool read_shard(struct state *state, size_t index, struct error *err)
{
    struct state_shard *shard = &state->shards[index];
    AUTO_FREE char *name = shard_name_new(state, index);
    AUTO_JSON json_object *stored = NULL;
    struct object_key ref = config_map(state, name);
    enum kube_status status =
        kube_get(state->client, &ref, shard_shape, kube_deadline_ms(), &stored, err);
    bool read = status == KUBE_NOT_FOUND
                    ? shard->resource_version == NULL || take_in_deletion(state, shard, name, err)
                    : status == KUBE_OK && take_in(state, shard, stored, err);

    shard->must_read = !read;
    return read;
}

/* Most calls find nothing new, so its version is asked for first. */
static bool refresh_shard(struct state *state, size_t index, struct error *err)
{
    struct state_shard *shard = &state->shards[index];
    AUTO_FREE char *name = shard_name_new(state, index);
    AUTO_FREE char *version = NULL;
    struct object_key ref = config_map(state, name);

    if (kube_send_for_version(state->client, KUBE_GET, &ref, NULL, &version, err) == KUBE_OK &&
        text_equal(version, shard->resource_version)) {
        shard->must_read = false;
        return true;
    }
    return read_shard(state, index, err);
}

bool state_load(struct state *state, struct error *err)
{
    for (size_t i = 0; i < STATE_SHARDS; i++) {
        if (!read_shard(state, i, err)) {
            return error_wrap(err, "reading the controller's state in %s", state->namespace);
        }
    }
    read_owner(state, err);
    return true;
}

const char *state_get(const struct state *state, const char *key)
{
    if (state->lent == NULL) {
        return NULL;
    }
    free(*state->lent);
    *state->lent = text_new(&state->shards[shard_index(key)], key);
    return *state->lent;
}

bool state_put(struct state *state, const char *key, const char *expected, const char *text)
{
    struct state_shard *shard = &state->shards[shard_index(key)];
    AUTO_FREE char *present = text_new(shard, key);

    /* An RBAC name may hold nearly anything, but such a one would break the lines. */
    if (text_equal(text, present) || key[strcspn(key, "\t\n")] != '\0') {
        return true;
    }
    if (!text_equal(present, expected)) {
        return false;
    }
    if (!table_has(&shard->unsaved, key)) {
        table_put(&shard->unsaved, key, text_copy(text_or(present, "")));
    }
    if (text != NULL) {
        keep_text(state, shard, key, text);
    } else {
        table_remove(&shard->texts, key);
    }
    return true;
}

static json_object *config_map_new(const struct state *state, const struct state_shard *shard,
                                   const char *name)
{
    json_object *stored = object_new("v1", "ConfigMap", state->namespace, name);
    json_object *metadata = doc_at(stored, "metadata");
    AUTO_TEXT struct text lines = {0};

    doc_set_string(metadata, "resourceVersion", shard->resource_version);
    doc_set_string(doc_ensure_object(metadata, "annotations"), FORMAT_ANNOTATION, FORMAT);
    doc_set_string(doc_ensure_object(metadata, "labels"), STATE_LABEL, "true");
    if (state->owner_uid != NULL) {
        object_add_owner(stored, "v1", "ConfigMap", state->name, state->owner_uid);
    }
    TABLE_EACH (row, &shard->texts) {
        text_append(&lines, row.key);
        text_append(&lines, "\t");
        abridged_append(row.value, &lines);
        text_append(&lines, "\n");
    }
    doc_set_string(doc_ensure_object(stored, "data"), "records", text_string(&lines));
    return stored;
}

static bool is_unsaved(const struct state_shard *shard)
{
    return shard->must_write || table_count(&shard->unsaved) > 0;
}

static enum kube_status write_shard(struct state *state, size_t index, struct error *err)
{
    struct state_shard *shard = &state->shards[index];
    AUTO_FREE char *name = shard_name_new(state, index);
    AUTO_JSON json_object *wanted = config_map_new(state, shard, name);
    AUTO_FREE char *version = NULL;
    struct object_key ref = config_map(state, name);
    enum kube_status status = kube_send_for_version(
        state->client, shard->resource_version != NULL ? KUBE_UPDATE : KUBE_CREATE, &ref, wanted,
        &version, err);

    if (status == KUBE_OK) {
        set_version(shard, STEAL(version));
        table_done(&shard->unsaved);
        shard->must_write = false;
        return KUBE_OK;
    }
    error_prefix(err, "writing ConfigMap %s/%s", state->namespace, name);
    shard->must_read = status == KUBE_NOT_FOUND || status == KUBE_CONFLICT;
    return shard->must_read ? KUBE_CONFLICT : status;
}

/* Stops with KUBE_CONFLICT once the change of `key`, unless that is NULL, has lost a race. */
static enum kube_status sync_shard(struct state *state, size_t index, const char *key,
                                   struct error *err)
{
    struct state_shard *shard = &state->shards[index];
    enum kube_status status = KUBE_CONFLICT;

    for (int race = 0; race < MOST_RACES && status == KUBE_CONFLICT; race++) {
        if (shard->must_read && !refresh_shard(state, index, err)) {
            return KUBE_FAILED;
        }
        if (key != NULL && !table_has(&shard->unsaved, key)) {
            error_write(err, "another controller changed the record of %s first", key);
            return KUBE_CONFLICT;
        }
        status = is_unsaved(shard) ? write_shard(state, index, err) : KUBE_OK;
    }
    return status;
}

enum kube_status state_commit(struct state *state, const char *key, const char *expected,
                              const char *text, struct error *err)
{
    size_t index = shard_index(key);
    const struct table *unsaved = &state->shards[index].unsaved;

    if ((!text_equal(state_get(state, key), expected) && state_get(state, key) != NULL) ||
        !state_put(state, key, expected, text)) {
        error_write(err, "another controller changed the record of %s first", key);
        return KUBE_CONFLICT;
    }
    enum kube_status status =
        table_has(unsaved, key) ? sync_shard(state, index, key, err) : KUBE_OK;
    if (status != KUBE_OK && table_has(unsaved, key)) {
        state_put(state, key, text, expected);
    }
    return status;
}

bool state_refresh(struct state *state, const char *key, struct error *err)
{
    return refresh_shard(state, shard_index(key), err);
}

void state_note_change(struct state *state, const struct object_key *key, const char *version)
{
    if (!key_is_of(key, "", "ConfigMap") || !text_equal(key->namespace, state->namespace)) {
        return;
    }
    for (size_t i = 0; i < STATE_SHARDS; i++) {
        struct state_shard *shard = &state->shards[i];
        AUTO_FREE char *name = shard_name_new(state, i);

        shard->must_read |= (key->name == NULL || text_equal(key->name, name)) &&
                            (version == NULL || !text_equal(version, shard->resource_version));
    }
}

bool state_is_synced(const struct state *state)
{
    for (size_t i = 0; i < STATE_SHARDS; i++) {
        if (state->shards[i].must_read || is_unsaved(&state->shards[i])) {
            return false;
        }
    }
    return true;
}

bool state_sync(struct state *state, struct error *err)
{
    bool works = true;

    for (size_t i = 0; i < STATE_SHARDS; i++) {
        struct error problem;
        enum kube_status status = sync_shard(state, i, NULL, &problem);

        if (status != KUBE_OK && status != KUBE_CONFLICT) {
            *err = problem;
            works = false;
        }
    }
    return works;
}

static bool is_of_an_owner(const char *key)
{
    AUTO_FREE char *parts = text_copy(key);
    struct object_key split = key_split(parts);

    return split.name != NULL && leads_group_has_owners(split.group);
}

void state_list(const struct state *state, const struct object_key *collection, struct table *keys)
{
    AUTO_FREE char *prefix = collection != NULL ? key_prefix_new(collection) : NULL;

    for (size_t i = 0; i < STATE_SHARDS; i++) {
        TABLE_EACH (row, &state->shards[i].texts) {
            if (prefix != NULL ? text_starts_with(row.key, prefix) : is_of_an_owner(row.key)) {
                table_put(keys, row.key, NULL);
            }
        }
    }
}
