#include "state/claims.h"

#include "policy/field_managers.h"

enum {
    ATTEMPTS = 5
};

enum kube_status claims_give_up(struct kube_client *client, const struct object_key *ref,
                                int64_t deadline_ms, struct error *err)
{
    enum kube_status status = KUBE_CONFLICT;

    /* Its status is changing just now, and each change reorders the entries. */
    for (int attempt = 0; attempt < ATTEMPTS && status != KUBE_OK && status != KUBE_FORBIDDEN;
         attempt++) {
        AUTO_JSON json_object *stored = NULL;

        status = kube_get(client, ref, SHAPE({"metadata", SHAPE({"managedFields", NULL})}),
                          deadline_ms, &stored, err);
        if (status != KUBE_OK) {
            break;
        }
        AUTO_JSON json_object *patch =
            field_managers_disown_new(kind_find(ref->group, ref->kind), stored, OWN_MANAGER);
        if (!doc_is_empty(patch)) {
            status = kube_send(client, KUBE_PATCH_JSON, ref, patch, deadline_ms, NULL, err);
        }
    }
    return status == KUBE_NOT_FOUND ? KUBE_OK : status;
}
