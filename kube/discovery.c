#include "kube/discovery.h"

#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/table.h"
#include "kube/url.h"
#include "model/object.h"

#define ACCEPT_AGGREGATED(version) \
    "application/json;g=apidiscovery.k8s.io;v=" version ";as=APIGroupDiscoveryList,"

enum {
    MOST_ENTRIES = 512,
    /* A 404 drops an entry at once. Age catches what brings none, such as a new version. */
    ENTRY_FRESH_MS = 5 * 60 * 1000
};

struct entry {
    struct kube_resource resource;
    int64_t stale_at_ms;
};

struct discovery {
    struct transport *transport;
    pthread_mutex_t lock;
    struct table entries; /* which the lock guards */
};

struct discovery *discovery_new(struct transport *transport)
{
    struct discovery *discovery = memory_new(sizeof *discovery);

    discovery->transport = transport;
    discovery->entries.free_value = free;
    pthread_mutex_init(&discovery->lock, NULL);
    return discovery;
}

void discovery_free(struct discovery *discovery)
{
    if (discovery != NULL) {
        table_done(&discovery->entries);
        pthread_mutex_destroy(&discovery->lock);
        free(discovery);
    }
}

static char *key_new(const struct object_key *ref)
{
    return text_format("%s/%s/%s", text_or(ref->group, ""), text_or(ref->version, ""),
                       text_or(ref->kind, ""));
}

/* Needs the lock. */
static struct entry *find(const struct discovery *discovery, const struct object_key *ref)
{
    AUTO_FREE char *key = key_new(ref);

    return table_get(&discovery->entries, key);
}

/* Once the cache is full, the oldest entry makes room. */
static void remember(struct discovery *discovery, const struct object_key *ref,
                     const struct kube_resource *resource)
{
    AUTO_FREE char *key = key_new(ref);
    struct entry *entry = memory_new(sizeof *entry);

    *entry = (struct entry){*resource, clock_now_ms() + ENTRY_FRESH_MS};
    pthread_mutex_lock(&discovery->lock);
    table_remove(&discovery->entries, key);
    TABLE_EACH (oldest, &discovery->entries) {
        if (table_count(&discovery->entries) == MOST_ENTRIES) {
            table_remove(&discovery->entries, oldest.key);
        }
    }
    table_put(&discovery->entries, key, entry);
    pthread_mutex_unlock(&discovery->lock);
}

static bool recall(struct discovery *discovery, const struct object_key *ref,
                   struct kube_resource *out)
{
    pthread_mutex_lock(&discovery->lock);
    const struct entry *entry = find(discovery, ref);
    bool fresh = entry != NULL && clock_now_ms() < entry->stale_at_ms;
    if (fresh) {
        *out = entry->resource;
    }
    pthread_mutex_unlock(&discovery->lock);
    return fresh;
}

void discovery_forget(struct discovery *discovery, const struct object_key *ref)
{
    AUTO_FREE char *key = key_new(ref);

    pthread_mutex_lock(&discovery->lock);
    table_remove(&discovery->entries, key);
    pthread_mutex_unlock(&discovery->lock);
}

void discovery_confirm(struct discovery *discovery, const struct object_key *ref)
{
    pthread_mutex_lock(&discovery->lock);
    struct entry *entry = find(discovery, ref);
    if (entry != NULL) {
        entry->stale_at_ms = clock_now_ms() + ENTRY_FRESH_MS;
    }
    pthread_mutex_unlock(&discovery->lock);
}

/* Reads a group's versions, or with a version its resources. */
static enum kube_status fetch(struct transport *transport, const char *group, const char *version,
                              int64_t deadline_ms, json_object **out, struct error *err)
{
    static const struct shape resource[] = {
        {"name", NULL}, {"kind", NULL}, {"namespaced", NULL}, {0}};
    static const struct shape shape[] = {
        {"resources", resource}, {"versions", NULL}, {"preferredVersion", NULL}, {0}};
    AUTO_TEXT struct text path = {0};
    AUTO_RESPONSE struct response response = {0};

    if (!url_append_group(&path, group, version, err)) {
        return KUBE_FAILED;
    }
    struct request request = {.path = path.data, .deadline_ms = deadline_ms};
    enum kube_status status = transport_send(transport, &request, &response, err);
    if (status != KUBE_OK) {
        return status == KUBE_NOT_FOUND ? KUBE_NO_SUCH_KIND : status;
    }
    if (!skim_parse(response.body.data, response.body.size, shape, out, err)) {
        return KUBE_FAILED;
    }
    if (doc_object(*out) == NULL || doc_count(*out) == 0) {
        error_write(err, "%s is not a discovery document", path.data);
        return KUBE_FAILED;
    }
    return KUBE_OK;
}

static bool fits(const char *name, size_t size)
{
    return url_is_segment(name) && strlen(name) < size;
}

static enum kube_status search_version(struct transport *transport, const struct object_key *ref,
                                       const char *version, int64_t deadline_ms,
                                       struct kube_resource *out, struct error *err)
{
    AUTO_JSON json_object *doc = NULL;

    if (!fits(version, sizeof out->version)) {
        return KUBE_NO_SUCH_KIND;
    }
    enum kube_status status = fetch(transport, ref->group, version, deadline_ms, &doc, err);
    DOC_EACH_ITEM (item, doc_at(doc, "resources")) {
        const char *name = doc_string_at(item.value, "name");

        /* A subresource has the kind of its parent, and a slash in its name. */
        if (text_equal(doc_string_at(item.value, "kind"), ref->kind) &&
            fits(name, sizeof out->plural)) {
            snprintf(out->version, sizeof out->version, "%s", version);
            snprintf(out->plural, sizeof out->plural, "%s", name);
            out->namespaced = doc_true_at(item.value, "namespaced");
            return KUBE_OK;
        }
    }
    return status == KUBE_OK ? KUBE_NO_SUCH_KIND : status;
}

static enum kube_status search(struct transport *transport, const struct object_key *ref,
                               int64_t deadline_ms, struct kube_resource *out, struct error *err)
{
    AUTO_JSON json_object *group = NULL;
    enum kube_status status = search_version(transport, ref, ref->version, deadline_ms, out, err);

    if (status != KUBE_NO_SUCH_KIND) {
        return status;
    }
    if (text_is_empty(ref->group)) {
        return text_equal(ref->version, "v1")
                   ? status
                   : search_version(transport, ref, "v1", deadline_ms, out, err);
    }
    status = fetch(transport, ref->group, NULL, deadline_ms, &group, err);
    if (status != KUBE_OK) {
        return status;
    }
    const char *preferred = doc_string_at(group, "preferredVersion", "version");
    status = text_equal(preferred, ref->version)
                 ? KUBE_NO_SUCH_KIND
                 : search_version(transport, ref, preferred, deadline_ms, out, err);
    DOC_EACH_ITEM (item, doc_at(group, "versions")) {
        const char *version = doc_string_at(item.value, "version");

        if (status == KUBE_NO_SUCH_KIND && !text_equal(version, preferred) &&
            !text_equal(version, ref->version)) {
            status = search_version(transport, ref, version, deadline_ms, out, err);
        }
    }
    return status;
}

enum kube_status discovery_resolve(struct discovery *discovery, const struct object_key *ref,
                                   int64_t deadline_ms, struct kube_resource *out,
                                   struct error *err)
{
    if (recall(discovery, ref, out)) {
        return KUBE_OK;
    }
    enum kube_status status = search(discovery->transport, ref, deadline_ms, out, err);
    /* A group and a kind that were found are plain names, but the version may be any text. */
    if (status == KUBE_OK && fits(text_or(ref->version, "v1"), sizeof out->version)) {
        remember(discovery, ref, out);
    }
    if (status == KUBE_NO_SUCH_KIND) {
        error_write(err, "the API server does not serve the kind %.300s in %s%.300s",
                    text_or(ref->kind, "\"\""),
                    text_is_empty(ref->group) ? "the core group" : "group ",
                    text_or(ref->group, ""));
    }
    return status;
}

static const struct shape served_resource[] = {
    {"responseKind", SHAPE({"kind", NULL})}, {"verbs", NULL}, {0}};
static const struct shape groups_shape[] = {
    {"items", SHAPE({"metadata", NULL},
                    {"versions", SHAPE({"version", NULL}, {"resources", served_resource})})},
    {"groups", SHAPE({"name", NULL})},
    {0}};

/* The versions come in the order of preference. */
static void add_kinds(const char *group, const json_object *versions, json_object *found)
{
    DOC_EACH_ITEM (version, api_group_is_custom(group) ? versions : NULL) {
        DOC_EACH_ITEM (resource, doc_at(version.value, "resources")) {
            AUTO_FREE char *key = key_print_kind(&(struct object_key){
                group, .kind = doc_string_at(resource.value, "responseKind", "kind")});

            if (doc_at(found, key) == NULL &&
                doc_has_string(doc_at(resource.value, "verbs"), "watch")) {
                doc_set_string(found, key, doc_string_at(version.value, "version"));
            }
        }
    }
}

enum kube_status discovery_custom_kinds(struct discovery *discovery, int64_t deadline_ms,
                                        json_object **out, struct error *err)
{
    AUTO_RESPONSE struct response response = {0};
    AUTO_JSON json_object *doc = NULL;
    struct request request = {.path = "/apis",
                              .accept = ACCEPT_AGGREGATED("v2")
                                  ACCEPT_AGGREGATED("v2beta1") "application/json",
                              .deadline_ms = deadline_ms};
    enum kube_status status = transport_send(discovery->transport, &request, &response, err);

    if (status != KUBE_OK) {
        return status;
    }
    if (!skim_parse(response.body.data, response.body.size, groups_shape, &doc, err)) {
        return KUBE_FAILED;
    }
    *out = doc_object_new();
    DOC_EACH_ITEM (group, doc_at(doc, "items")) {
        add_kinds(text_or(doc_string_at(group.value, "metadata", "name"), ""),
                  doc_at(group.value, "versions"), *out);
    }
    DOC_EACH_ITEM (group, doc_at(doc, "groups")) {
        const char *name = text_or(doc_string_at(group.value, "name"), "");
        AUTO_FREE char *key = key_print_kind(&(struct object_key){.group = name});

        doc_set_string(*out, key, api_group_is_custom(name) ? "" : NULL);
    }
    return KUBE_OK;
}
