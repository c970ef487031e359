#include "kube/discovery.h"

#include <stdio.h>
#include <string.h>

#include "base/clock.h"
#include "base/table.h"
#include "kube/connection.h"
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

static char *key_new(const struct object_key *ref)
{
    return text_format("%s/%s/%s", text_or(ref->group, ""), text_or(ref->version, ""),
                       text_or(ref->kind, ""));
}

static bool fits(const char *name, size_t size)
{
    return url_is_segment(name) && strlen(name) < size;
}

void discovery_remember(struct kube_client *client, const struct object_key *ref,
                        const struct kube_resource *resource)
{
    struct table *entries = &client->kinds->entries;
    AUTO_FREE char *key = key_new(ref);

    AUTO_LOCK(&client->kinds->lock);
    table_remove(entries, key);
    /* A group and a kind that were found are plain names, but the version may be any text. */
    if (resource == NULL || !fits(text_or(ref->version, "v1"), sizeof resource->version)) {
        return;
    }
    struct entry *entry = memory_new(sizeof *entry);
    *entry = (struct entry){*resource, clock_now_ms() + ENTRY_FRESH_MS};
    table_put(entries, key, entry);
    /* Once it is full, the oldest entry makes room. */
    if (table_count(entries) > MOST_ENTRIES) {
        table_remove(entries, table_first_key(entries));
    }
}

static bool recall(struct known_kinds *known, const struct object_key *ref,
                   struct kube_resource *out)
{
    AUTO_FREE char *key = key_new(ref);

    AUTO_LOCK(&known->lock);
    const struct entry *entry = table_get(&known->entries, key);
    if (entry == NULL || clock_now_ms() >= entry->stale_at_ms) {
        return false;
    }
    *out = entry->resource;
    return true;
}

/* One search for a kind. */
struct search {
    struct transport *transport;
    const struct object_key *ref;
    int64_t deadline_ms;
    struct kube_resource *found;
};

/* Reads the group's versions, or with a version its resources. */
static enum kube_status fetch(const struct search *search, const char *version, json_object **out,
                              struct error *err)
{
    const struct shape *shape =
        SHAPE({"resources", SHAPE({"name", NULL}, {"kind", NULL}, {"namespaced", NULL})},
              {"versions", NULL}, {"preferredVersion", NULL});
    AUTO_TEXT struct text path = {0};
    AUTO_RESPONSE struct response response = {0};

    if (!url_append_group(&path, search->ref->group, version, err)) {
        return KUBE_FAILED;
    }
    struct request request = {.path = path.data, .deadline_ms = search->deadline_ms};
    enum kube_status status = transport_send(search->transport, &request, &response, err);
    if (status != KUBE_OK) {
        return status == KUBE_NOT_FOUND ? KUBE_NO_SUCH_KIND : status;
    }
    if (!skim_parse(response.body.data, response.body.size, shape, out, err)) {
        return KUBE_FAILED;
    }
    if (doc_count(doc_object(*out)) == 0) {
        error_write(err, "%s is not a discovery document", path.data);
        return KUBE_FAILED;
    }
    return KUBE_OK;
}

static enum kube_status search_version(const struct search *search, const char *version,
                                       struct error *err)
{
    struct kube_resource *out = search->found;
    AUTO_JSON json_object *doc = NULL;
    enum kube_status status =
        fits(version, sizeof out->version) ? fetch(search, version, &doc, err) : KUBE_OK;

    DOC_EACH_ITEM (item, doc_at(doc, "resources")) {
        const char *name = doc_string_at(item.value, "name");

        /* A subresource has the kind of its parent, and a slash in its name. */
        if (text_equal(doc_string_at(item.value, "kind"), search->ref->kind) &&
            fits(name, sizeof out->plural)) {
            snprintf(out->version, sizeof out->version, "%s", version);
            snprintf(out->plural, sizeof out->plural, "%s", name);
            out->namespaced = doc_true_at(item.value, "namespaced");
            return KUBE_OK;
        }
    }
    return status == KUBE_OK ? KUBE_NO_SUCH_KIND : status;
}

static enum kube_status search_other_versions(const struct search *search, struct error *err)
{
    const char *tried = search->ref->version;
    AUTO_JSON json_object *group = NULL;
    enum kube_status status =
        text_is_empty(search->ref->group) ? KUBE_OK : fetch(search, NULL, &group, err);

    if (status != KUBE_OK) {
        return status;
    }
    const char *preferred =
        group != NULL ? doc_string_at(group, "preferredVersion", "version") : "v1";
    status =
        text_equal(preferred, tried) ? KUBE_NO_SUCH_KIND : search_version(search, preferred, err);
    DOC_EACH_ITEM (item, doc_at(group, "versions")) {
        const char *version = doc_string_at(item.value, "version");

        if (status == KUBE_NO_SUCH_KIND && !text_equal(version, preferred) &&
            !text_equal(version, tried)) {
            status = search_version(search, version, err);
        }
    }
    return status;
}

enum kube_status kube_resolve(struct kube_client *client, const struct object_key *ref,
                              int64_t deadline_ms, struct kube_resource *out, struct error *err)
{
    struct search search = {client->transport, ref, deadline_ms, out};

    if (recall(client->kinds, ref, out)) {
        return KUBE_OK;
    }
    enum kube_status status = search_version(&search, ref->version, err);
    if (status == KUBE_NO_SUCH_KIND) {
        status = search_other_versions(&search, err);
    }
    if (status == KUBE_OK) {
        discovery_remember(client, ref, out);
    } else if (status == KUBE_NO_SUCH_KIND) {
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

enum kube_status kube_custom_kinds(struct kube_client *client, int64_t deadline_ms,
                                   json_object **out, struct error *err)
{
    AUTO_RESPONSE struct response response = {0};
    AUTO_JSON json_object *doc = NULL;
    struct request request = {.path = "/apis",
                              .accept = ACCEPT_AGGREGATED("v2")
                                  ACCEPT_AGGREGATED("v2beta1") "application/json",
                              .deadline_ms = deadline_ms};
    enum kube_status status = transport_send(client->transport, &request, &response, err);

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
