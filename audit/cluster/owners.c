#include "audit/cluster/owners.h"

#include "base/clock.h"
#include "kube/live_lookup.h"
#include "model/object.h"
#include "policy/fields.h"

struct cluster_owners cluster_owners_empty(struct kube_client *client, const char *namespace,
                                           int64_t timeout_ms)
{
    return (struct cluster_owners){client, namespace, timeout_ms, inventory_empty(),
                                   .listed = doc_object_new()};
}

void cluster_owners_done(struct cluster_owners *owners)
{
    inventory_done(&owners->objects);
    json_object_put(owners->listed);
    lookup_memo_done(&owners->memo);
}

static bool keep(void *context, json_object *object)
{
    struct cluster_owners *owners = context;
    struct api_version api = api_version_split(doc_string_at(object, "apiVersion"));
    struct lookup_key key = lookup_key_of(object, &api);

    inventory_put(&owners->objects, &key, object);
    return true;
}

static bool list_once(struct cluster_owners *owners, const struct lookup_key *key)
{
    AUTO_FREE char *kind =
        lookup_key_print(&(struct lookup_key){.group = key->group, .kind = key->kind});
    struct kube_ref ref = {key->group, key->version, key->kind, owners->namespace, NULL};
    struct kube_list list = {.shape = fields_for_audited_owner,
                             .page_timeout_ms = owners->timeout_ms,
                             .visit = keep,
                             .context = owners};
    struct error ignored;

    if (doc_at(owners->listed, kind) == NULL) {
        enum kube_status status = kube_list(owners->client, &ref, &list, NULL, &ignored);

        doc_set_bool(owners->listed, kind, status == KUBE_OK || status == KUBE_NO_SUCH_KIND);
    }
    return doc_true_at(owners->listed, kind);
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

    /* ConfigMaps and Secrets are too many to list, and are not to be kept. */
    if (text_is_empty(key->group) && key->topic != LOOKUP_NAMESPACE) {
        return get_live(owners, key, out, why);
    }
    bool in_scope = owners->namespace == NULL || text_equal(key->namespace, owners->namespace);
    bool listed = in_scope && key->shape == NULL && key->name != NULL && list_once(owners, key);

    *out = inventory_find(&owners->objects, key);
    if (*out != NULL || listed) {
        return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
    }
    owners->memo.source = (struct lookup){get_live, owners};
    return lookup_memo_get(&owners->memo, key, out, why);
}
