#include "audit/cluster/owners.h"

#include "base/clock.h"
#include "kube/live_lookup.h"

struct cluster_owners cluster_owners_empty(struct kube_client *client, const char *namespace,
                                           int64_t timeout_ms, const struct fields *fields)
{
    return (struct cluster_owners){client,
                                   namespace,
                                   timeout_ms,
                                   fields,
                                   inventory_empty(),
                                   .listed = doc_object_new(),
                                   .owner_kinds = doc_object_new(),
                                   .pods = {.client = client, .timeout_ms = timeout_ms}};
}

void cluster_owners_done(struct cluster_owners *owners)
{
    inventory_done(&owners->objects);
    json_object_put(owners->listed);
    json_object_put(owners->owner_kinds);
    lookup_memo_done(&owners->memo);
    cluster_pods_done(&owners->pods);
}

static char *list_name_new(const char *group, const char *kind, const char *namespace)
{
    return lookup_key_print(
        &(struct lookup_key){.group = group, .kind = kind, .namespace = namespace});
}

static bool keep(void *context, json_object *object)
{
    struct cluster_owners *owners = context;
    const json_object *owner = object_controller(object);
    struct api_version api = api_version_split(doc_string_at(owner, "apiVersion"));
    const struct kind *kind = kind_of(object);

    inventory_add(&owners->objects, object, NULL);
    if (owner != NULL && api_group_is_custom(api.group) && !text_equal(api.group, OLM_GROUP) &&
        (kind == NULL || kind_is(kind, KIND_WORKLOAD))) {
        AUTO_FREE char *name = list_name_new(api.group, doc_string_at(owner, "kind"), NULL);

        if (doc_at(owners->owner_kinds, name) == NULL) {
            doc_set(owners->owner_kinds, name, doc_share(owner));
        }
    }
    return true;
}

/* Lends true, or why it failed. */
static const json_object *list_once(struct cluster_owners *owners, struct object_key ref)
{
    const struct kind *kind = kind_find(ref.group, ref.kind);
    AUTO_FREE char *name = list_name_new(ref.group, ref.kind, ref.namespace);
    AUTO_FREE char *everywhere = list_name_new(ref.group, ref.kind, NULL);
    struct kube_list list = {.shape = kind != NULL ? fields_of_audit(owners->fields, kind)
                                                   : fields_for_audited_owner,
                             .page_items = KUBE_BULK_PAGE_ITEMS,
                             .page_timeout_ms = owners->timeout_ms,
                             .visit = keep,
                             .context = owners};
    struct error err;

    if (doc_true_at(owners->listed, everywhere)) {
        return doc_at(owners->listed, everywhere);
    }
    if (doc_at(owners->listed, name) == NULL) {
        enum kube_status status = kube_list(owners->client, &ref, &list, NULL, &err);

        if (status == KUBE_OK || (status == KUBE_NO_SUCH_KIND && kind == NULL)) {
            doc_set_bool(owners->listed, name, true);
        } else {
            doc_set_string(owners->listed, name, err.message);
        }
    }
    return doc_at(owners->listed, name);
}

bool cluster_owners_list(struct cluster_owners *owners, const struct kind *kind, struct error *err)
{
    const json_object *outcome = list_once(
        owners, (struct object_key){kind->group, "v1", kind->name, owners->namespace, NULL});

    return doc_true(outcome) || error_set(err, "%s", doc_string(outcome));
}

/* What refers to an object may be in any namespace. One who may not look there gets what is here.
 */
static bool list_widely(struct cluster_owners *owners, struct object_key ref)
{
    if (doc_true(list_once(owners, ref))) {
        return true;
    }
    ref.namespace = owners->namespace;
    return doc_true(list_once(owners, ref));
}

static enum lookup_status get_indexed(struct cluster_owners *owners, const struct lookup_key *key,
                                      json_object **out, struct error *why)
{
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        if ((kind->traits & key->kinds) != 0 &&
            !list_widely(owners, (struct object_key){kind->group, "v1", kind->name, NULL, NULL}) &&
            kind->namespaced) {
            error_write(why, "%ss cannot be listed", kind->name);
            return LOOKUP_UNKNOWN;
        }
    }
    /* Each of these lists may name more kinds. */
    while ((key->kinds & KIND_OWNER) != 0 &&
           owners->owner_kinds_listed < doc_count(owners->owner_kinds)) {
        AUTO_JSON json_object *references = doc_copy(owners->owner_kinds);

        DOC_EACH_MEMBER (reference, references) {
            struct api_version api =
                api_version_split(doc_string_at(reference.value, "apiVersion"));

            list_once(owners, (struct object_key){api.group, api.version,
                                                  doc_string_at(reference.value, "kind"),
                                                  owners->namespace, NULL});
        }
        owners->owner_kinds_listed = doc_count(references);
    }
    *out = inventory_indexed_new(&owners->objects, key->name, key);
    return LOOKUP_FOUND;
}

static enum lookup_status get_live(void *context, const struct lookup_key *key, json_object **out,
                                   struct error *why)
{
    const struct cluster_owners *owners = context;
    struct live_lookup live = {.client = owners->client,
                               .shape = fields_for_audited_owner,
                               .deadline_ms = clock_now_ms() + owners->timeout_ms};

    return live_lookup_get(&live, key, out, why);
}

enum lookup_status cluster_owners_get(void *context, const struct lookup_key *key,
                                      json_object **out, struct error *why)
{
    struct cluster_owners *owners = context;

    if (key->topic == LOOKUP_INDEX) {
        return get_indexed(owners, key, out, why);
    }
    if (text_is_empty(key->group) && text_equal(key->kind, "Pod") && key->name == NULL &&
        key->field_selector == NULL) {
        *out = cluster_pods_find_new(&owners->pods, key);
        return *out != NULL ? LOOKUP_FOUND : get_live(owners, key, out, why);
    }
    /* ConfigMaps and Secrets are too many to list, and are not to be kept. */
    if (text_is_empty(key->group) && key->topic != LOOKUP_NAMESPACE) {
        return get_live(owners, key, out, why);
    }
    bool in_scope = owners->namespace == NULL || text_equal(key->namespace, owners->namespace);
    bool listed =
        in_scope && key->shape == NULL && key->name != NULL && key->topic != LOOKUP_SCHEMA &&
        doc_true(list_once(owners, (struct object_key){key->group, key->version, key->kind,
                                                       owners->namespace, NULL}));

    *out = inventory_find(&owners->objects, key);
    if (*out != NULL || listed) {
        return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
    }
    owners->memo.source = (struct lookup){get_live, owners};
    return lookup_memo_get(&owners->memo, key, out, why);
}
