#include "state/digest_key.h"

#include <gnutls/crypto.h>

#include "base/clock.h"
#include "model/object.h"

#define FORMAT_ANNOTATION "holdfast.dev/digest-key-format"

enum {
    KEY_BYTES = 32,
};

/* An apply, so that the right to create can be limited by name. It is empty, so that it cannot
 * replace a key that another controller has just stored. */
static enum kube_status create_empty(const struct state *state, const struct object_key *ref,
                                     json_object **out, struct error *err)
{
    AUTO_JSON json_object *secret = object_new("v1", "Secret", ref->namespace, ref->name);

    doc_set_string(doc_ensure_object(doc_at(secret, "metadata"), "annotations"), FORMAT_ANNOTATION,
                   "1");
    if (state->owner_uid != NULL) {
        object_add_owner(secret, "v1", "ConfigMap", state->name, state->owner_uid);
    }
    return kube_send(state->client, KUBE_APPLY, ref, secret, kube_deadline_ms(), out, err);
}

static enum kube_status fill(const struct state *state, const struct object_key *ref,
                             json_object **secret, struct error *err)
{
    AUTO_JSON json_object *empty = STEAL(*secret);
    AUTO_TEXT struct text hex = {0};
    unsigned char bytes[KEY_BYTES];

    memory_check(gnutls_rnd(GNUTLS_RND_KEY, bytes, sizeof bytes) == 0 ? bytes : NULL);
    for (size_t i = 0; i < sizeof bytes; i++) {
        text_printf(&hex, "%02x", bytes[i]);
    }
    doc_set_string(doc_ensure_object(empty, "stringData"), "key", hex.data);
    return kube_send(state->client, KUBE_UPDATE, ref, empty, kube_deadline_ms(), secret, err);
}

bool digest_key_load(const struct state *state, bool create, char **out, struct error *err)
{
    AUTO_FREE char *name = text_format("%s-digest-key", state->name);
    AUTO_JSON json_object *secret = NULL;
    struct object_key ref = {"", "v1", "Secret", state->namespace, name};
    enum kube_status status = kube_get(state->client, &ref, NULL, kube_deadline_ms(), &secret, err);

    if (status == KUBE_NOT_FOUND && create) {
        status = create_empty(state, &ref, &secret, err);
    }
    if (status == KUBE_OK && !text_equal(object_annotation(secret, FORMAT_ANNOTATION), "1")) {
        return error_set(err,
                         "Secret %s does not have " FORMAT_ANNOTATION
                         " 1, the only one that this release knows",
                         name);
    }
    if (status == KUBE_OK && create && doc_at(secret, "data", "key") == NULL) {
        status = fill(state, &ref, &secret, err);
    }
    if (status != KUBE_OK) {
        return error_wrap(err, "Secret %s/%s", state->namespace, name);
    }
    *out = text_copy(doc_string_at(secret, "data", "key"));
    return *out != NULL || error_set(err, "Secret %s has no key", name);
}
