#include "state/claims.h"

#include "policy/field_managers.h"

enum {
    ATTEMPTS = 5
};

bool claims_give_up(struct kube_client *client, const struct object_key *ref,
                    json_object *owned_stored, int64_t deadline_ms, struct error *err)
{
    AUTO_JSON json_object *stored = owned_stored;

    /* Its status is changing just now, and each change reorders the entries. */
    for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
        AUTO_JSON json_object *patch =
            field_managers_disown_new(kind_find(ref->group, ref->kind), stored, "holdfast");

        json_object_put(STEAL(stored));
        if (doc_is_empty(patch) ||
            kube_patch(client, ref, KUBE_PATCH_JSON, patch, deadline_ms, NULL, err) == KUBE_OK) {
            return true;
        }
        if (kube_get(client, ref, NULL, deadline_ms, &stored, err) != KUBE_OK) {
            break;
        }
    }
    return false;
}
