#include "state/state.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/digest.h"
#include "model/object.h"

#define FORMAT_ANNOTATION "holdfast.dev/state-format"
#define FORMAT "1"
#define STATE_LABEL "holdfast.dev/state"

enum {
    TIMEOUT_MS = 10000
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
    for (size_t i = 0; i < STATE_SHARDS; i++) {
        state->shards[i].records.free_value = free;
    }
}

void state_done(struct state *state)
{
    for (size_t i = 0; i < STATE_SHARDS; i++) {
        table_done(&state->shards[i].records);
        table_done(&state->shards[i].unsaved);
        free(state->shards[i].resource_version);
    }
    free(state->owner_uid);
}

static size_t shard_index(const char *key)
{
    return digest_number(key) % STATE_SHARDS;
}

static char *shard_name(const struct state *state, size_t index)
{
    return text_format("%s-state-%02zu", state->name, index);
}

static struct kube_ref config_map(const struct state *state, const char *name)
{
    return (struct kube_ref){"", "v1", "ConfigMap", state->namespace, name};
}

static void set_version(struct state_shard *shard, const json_object *stored)
{
    free(shard->resource_version);
    shard->resource_version = text_copy(doc_string_at(stored, "metadata", "resourceVersion"));
}

/* Each line is a key, a tab and a record. */
static bool take_in(struct state_shard *shard, const json_object *stored, struct error *err)
{
    const char *format = object_annotation(stored, FORMAT_ANNOTATION);
    AUTO_FREE char *lines = text_copy(doc_string_at(stored, "data", "records"));

    if (!text_equal(format, FORMAT)) {
        return error_set(err,
                         "ConfigMap %s has " FORMAT_ANNOTATION
                         " \"%s\", and this release knows only " FORMAT,
                         object_name(stored), text_or(format, ""));
    }
    TABLE_EACH (row, &shard->records) {
        if (!table_has(&shard->unsaved, row.key)) {
            table_remove(&shard->records, row.key);
        }
    }
    for (char *rest = lines; rest != NULL;) {
        char *record = strsep(&rest, "\n");
        const char *key = strsep(&record, "\t");

        if (record != NULL && !table_has(&shard->unsaved, key)) {
            table_put(&shard->records, key, text_copy(record));
        }
    }
    set_version(shard, stored);
    return true;
}

static bool read_shard(struct state *state, size_t index, struct error *err)
{
    AUTO_FREE char *name = shard_name(state, index);
    AUTO_JSON json_object *stored = NULL;
    struct kube_ref ref = config_map(state, name);
    enum kube_status status =
        kube_get(state->client, &ref, shard_shape, clock_now_ms() + TIMEOUT_MS, &stored, err);

    if (status == KUBE_NOT_FOUND) {
        set_version(&state->shards[index], NULL);
        return true;
    }
    return status == KUBE_OK && take_in(&state->shards[index], stored, err);
}

bool state_load(struct state *state, struct error *err)
{
    struct kube_ref ref = config_map(state, state->name);
    AUTO_JSON json_object *owner = NULL;

    for (size_t i = 0; i < STATE_SHARDS; i++) {
        if (!read_shard(state, i, err)) {
            return error_wrap(err, "reading the controller's state in %s", state->namespace);
        }
    }
    if (kube_get(state->client, &ref, shard_shape, clock_now_ms() + TIMEOUT_MS, &owner, err) ==
        KUBE_OK) {
        free(state->owner_uid);
        state->owner_uid = text_copy(doc_string_at(owner, "metadata", "uid"));
    }
    return true;
}

json_object *state_get(const struct state *state, const char *key)
{
    AUTO_JSON json_object *record =
        doc_parse_printed(table_get(&state->shards[shard_index(key)].records, key));

    return doc_object(record) != NULL ? STEAL(record) : doc_object_new();
}

void state_put(struct state *state, const char *key, const json_object *record)
{
    struct state_shard *shard = &state->shards[shard_index(key)];
    const char *text = doc_is_empty(record) ? NULL : doc_print(record);

    /* An RBAC name may hold nearly anything, but such a one would break the lines. */
    if (text_equal(text, table_get(&shard->records, key)) || key[strcspn(key, "\t\n")] != '\0') {
        return;
    }
    if (text != NULL) {
        table_put(&shard->records, key, text_copy(text));
    } else {
        table_remove(&shard->records, key);
    }
    table_put(&shard->unsaved, key, NULL);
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
    TABLE_EACH (row, &shard->records) {
        text_printf(&lines, "%s\t%s\n", row.key, (const char *)row.value);
    }
    doc_set_string(doc_ensure_object(stored, "data"), "records", text_string(&lines));
    return stored;
}

static enum kube_status write_shard(struct state *state, size_t index, struct error *err)
{
    struct state_shard *shard = &state->shards[index];
    AUTO_FREE char *name = shard_name(state, index);
    AUTO_JSON json_object *wanted = config_map_new(state, shard, name);
    AUTO_JSON json_object *stored = NULL;
    struct kube_ref ref = config_map(state, name);
    enum kube_status status = (shard->resource_version != NULL ? kube_update : kube_create)(
        state->client, &ref, wanted, clock_now_ms() + TIMEOUT_MS, &stored, err);

    if (status == KUBE_OK) {
        set_version(shard, stored);
        table_done(&shard->unsaved);
    } else {
        error_prefix(err, "writing ConfigMap %s/%s", state->namespace, name);
    }
    return status == KUBE_NOT_FOUND ? KUBE_CONFLICT : status;
}

bool state_is_saved(const struct state *state)
{
    for (size_t i = 0; i < STATE_SHARDS; i++) {
        if (table_count(&state->shards[i].unsaved) > 0) {
            return false;
        }
    }
    return true;
}

bool state_save(struct state *state, struct error *err)
{
    bool saved = true;

    for (size_t i = 0; i < STATE_SHARDS; i++) {
        struct error problem;
        enum kube_status status =
            table_count(&state->shards[i].unsaved) > 0 ? write_shard(state, i, &problem) : KUBE_OK;

        if (status == KUBE_CONFLICT && read_shard(state, i, &problem)) {
            status = write_shard(state, i, &problem);
        }
        if (status != KUBE_OK) {
            *err = problem;
            saved = false;
        }
    }
    return saved;
}

bool state_commit(struct state *state, const char *key, const json_object *record,
                  struct error *err)
{
    size_t index = shard_index(key);
    AUTO_JSON json_object *before = state_get(state, key);
    struct error ignored;

    state_put(state, key, record);
    enum kube_status status = write_shard(state, index, err);
    if (status == KUBE_OK) {
        return true;
    }
    state_put(state, key, before);
    if (status == KUBE_CONFLICT) {
        table_remove(&state->shards[index].unsaved, key);
        read_shard(state, index, &ignored);
    }
    return false;
}

void state_list(const struct state *state, const char *prefix, struct table *keys)
{
    for (size_t i = 0; i < STATE_SHARDS; i++) {
        TABLE_EACH (row, &state->shards[i].records) {
            if (text_starts_with(row.key, prefix)) {
                table_put(keys, row.key, NULL);
            }
        }
    }
}
