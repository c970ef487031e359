#include "kube/access.h"

#include "model/object.h"

#define AUTHORIZATION_GROUP "authorization.k8s.io"

bool access_ask(struct kube_client *client, const char *namespace, const char *account,
                const char *verb, const struct object_key *collection, int64_t deadline_ms,
                bool *may, struct error *err)
{
    struct object_key ref = {AUTHORIZATION_GROUP, "v1", "SubjectAccessReview", NULL, NULL};
    AUTO_FREE char *user =
        text_format("system:serviceaccount:%s:%s", text_or(namespace, ""), account);
    AUTO_FREE char *own_group = text_format("system:serviceaccounts:%s", text_or(namespace, ""));
    AUTO_JSON json_object *review = object_new(AUTHORIZATION_GROUP "/v1", ref.kind, NULL, "");
    AUTO_JSON json_object *answer = NULL;
    json_object *spec = doc_ensure_object(review, "spec");
    json_object *wanted = doc_ensure_object(spec, "resourceAttributes");
    struct kube_resource resource;

    if (kube_resolve(client, collection, deadline_ms, &resource, err) != KUBE_OK) {
        return false;
    }
    doc_set_string(spec, "user", user);
    for (const char *const *group =
             DOC_PATH("system:serviceaccounts", own_group, "system:authenticated");
         *group != NULL; group++) {
        doc_append(doc_ensure_array(spec, "groups"), doc_string_new(*group));
    }
    doc_set_string(wanted, "verb", verb);
    doc_set_string(wanted, "group", collection->group);
    doc_set_string(wanted, "resource", resource.plural);
    doc_set_string(wanted, "namespace", collection->namespace);
    if (kube_send(client, KUBE_CREATE, &ref, review, deadline_ms, &answer, err) != KUBE_OK) {
        return false;
    }
    *may = doc_true_at(answer, "status", "allowed");
    return true;
}
