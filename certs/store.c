#include "certs/store.h"

#include "base/base64.h"
#include "model/object.h"

#define FORMAT_ANNOTATION "holdfast.dev/certificates-format"
#define FORMAT "1"

const char *const store_roles[STORE_SECRETS] = {[STORE_SERVING] = "serving", [STORE_CA] = "ca"};

static const char *const configuration_kinds[STORE_CONFIGURATIONS] = {
    "MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"};

static struct object_key secret_ref(const struct store *store, enum store_secret which)
{
    return (struct object_key){"", "v1", "Secret", store->names->namespace,
                               store->names->secrets[which]};
}

static struct object_key configuration_ref(const struct store *store, size_t which)
{
    return (struct object_key){"admissionregistration.k8s.io", "v1", configuration_kinds[which],
                               NULL, store->names->configuration};
}

struct object_key store_ref(const struct store *store, size_t index)
{
    return index < STORE_CONFIGURATIONS
               ? configuration_ref(store, index)
               : secret_ref(store, (enum store_secret)(index - STORE_CONFIGURATIONS));
}

static enum kube_status about(const struct object_key *ref, enum kube_status status,
                              struct error *err)
{
    if (status != KUBE_OK) {
        error_prefix(err, "%s %s%s%s", ref->kind, text_or(ref->namespace, ""),
                     ref->namespace != NULL ? "/" : "", ref->name);
    }
    return status;
}

void store_done(struct store *store)
{
    for (size_t i = 0; i < STORE_CONFIGURATIONS; i++) {
        json_object_put(store->configurations[i]);
    }
    for (size_t i = 0; i < STORE_SECRETS; i++) {
        json_object_put(store->secrets[i]);
    }
    json_object_put(store->decoded);
}

static bool fetch(const struct store *store, struct object_key ref, json_object **out,
                  struct error *err)
{
    enum kube_status status =
        about(&ref, kube_get(store->client, &ref, NULL, store->deadline_ms, out, err), err);

    return status == KUBE_OK || status == KUBE_NOT_FOUND;
}

static json_object *decoded_new(const json_object *encoded)
{
    AUTO_TEXT struct text plain = {0};

    (void)base64_decode(doc_string(encoded), &plain);
    return doc_string_new(text_string(&plain));
}

static bool check_format(const json_object *secret, struct error *err)
{
    const char *format = doc_string_at(secret, "metadata", "annotations", FORMAT_ANNOTATION);

    if (format != NULL) {
        return text_equal(format, FORMAT) ||
               error_set(err,
                         "its format is \"%.40s\", and this release knows only " FORMAT
                         "; run the newer release, or delete the Secret",
                         format);
    }
    DOC_EACH_MEMBER (member, doc_at(secret, "data")) {
        if (!text_is_empty(doc_string(member.value))) {
            return error_set(err, "it holds data that Holdfast did not write; name another Secret, "
                                  "or hand this one over with the annotation " FORMAT_ANNOTATION
                                  "=" FORMAT);
        }
    }
    return true;
}

/* The order matters. Each object is read before those that its next value is made from, so a write
 * that passes its precondition never rests on older news than the value that it replaces. */
bool store_read(struct store *store, struct error *err)
{
    store->decoded = doc_object_new();
    for (size_t i = 0; i < STORE_CONFIGURATIONS; i++) {
        if (!fetch(store, configuration_ref(store, i), &store->configurations[i], err)) {
            return false;
        }
        DOC_EACH_ITEM (webhook, doc_at(store->configurations[i], "webhooks")) {
            doc_append(doc_ensure_array(store->decoded, "bundles"),
                       decoded_new(doc_at(webhook.value, "clientConfig", "caBundle")));
        }
    }
    for (enum store_secret i = STORE_SERVING; i < STORE_SECRETS; i++) {
        struct object_key ref = secret_ref(store, i);

        if (!fetch(store, ref, &store->secrets[i], err)) {
            return false;
        }
        if (!check_format(store->secrets[i], err)) {
            return error_wrap(err, "Secret %s/%s is left alone", ref.namespace, ref.name);
        }
        DOC_EACH_MEMBER (member, doc_at(store->secrets[i], "data")) {
            doc_set(doc_ensure_object(store->decoded, store_roles[i]), member.key,
                    decoded_new(member.value));
        }
    }
    return true;
}

struct rotation_state store_state(const struct store *store)
{
    const json_object *ca = doc_at(store->decoded, store_roles[STORE_CA]);
    const json_object *serving = doc_at(store->decoded, store_roles[STORE_SERVING]);

    return (struct rotation_state){
        .ca = doc_string_at(ca, "ca.crt"),
        .ca_key = doc_string_at(ca, "ca.key"),
        .previous = doc_string_at(ca, "previous.crt"),
        .leaf = doc_string_at(serving, "tls.crt"),
        .leaf_key = doc_string_at(serving, "tls.key"),
        .leaf_issuer = doc_string_at(serving, "ca.crt"),
        .bundles = doc_at(store->decoded, "bundles"),
    };
}

/* The configurations that exist, after any owners of other kinds that the Secret has. */
static json_object *owners_new(const struct store *store, const json_object *secret)
{
    json_object *owners = doc_array_new();

    DOC_EACH_ITEM (owner, object_owners(secret)) {
        if (!text_ends_with(doc_string_at(owner.value, "kind"), "WebhookConfiguration")) {
            doc_append(owners, doc_share(owner.value));
        }
    }
    for (size_t i = 0; i < STORE_CONFIGURATIONS; i++) {
        const json_object *configuration = store->configurations[i];

        if (configuration != NULL) {
            json_object *owner = doc_object_new();

            doc_set_string(owner, "apiVersion", doc_string_at(configuration, "apiVersion"));
            doc_set_string(owner, "kind", configuration_kinds[i]);
            doc_set_string(owner, "name", store->names->configuration);
            doc_set_string(owner, "uid", doc_string_at(configuration, "metadata", "uid"));
            doc_append(owners, owner);
        }
    }
    return owners;
}

static void mark(json_object *secret)
{
    json_object *metadata = doc_ensure_object(secret, "metadata");

    doc_set_string(doc_ensure_object(metadata, "annotations"), FORMAT_ANNOTATION, FORMAT);
    doc_set_string(doc_ensure_object(metadata, "labels"), MANAGED_BY_LABEL, "holdfast");
}

/* RBAC can limit `create` to a name only if the name is in the URL, as it is for an apply. An apply
 * cannot insist that the object be new, so it carries no certificate to overwrite one with. */
static enum kube_status create_empty(const struct store *store, enum store_secret which,
                                     struct error *err)
{
    struct object_key ref = secret_ref(store, which);
    AUTO_JSON json_object *secret = object_new("v1", "Secret", ref.namespace, ref.name);

    doc_set(doc_at(secret, "metadata"), "ownerReferences", owners_new(store, NULL));
    mark(secret);
    if (which == STORE_SERVING) {
        doc_set_string(secret, "type", "kubernetes.io/tls");
        doc_set_string(doc_ensure_object(secret, "data"), "tls.crt", "");
        doc_set_string(doc_ensure_object(secret, "data"), "tls.key", "");
    }
    enum kube_status status =
        kube_patch(store->client, &ref, KUBE_PATCH_APPLY, secret, store->deadline_ms, NULL, err);
    if (status == KUBE_OK) {
        error_write(err, "it was missing");
    }
    return about(&ref, status == KUBE_OK ? KUBE_CONFLICT : status, err);
}

static enum kube_status send_patch(const struct store *store, struct object_key ref,
                                   const json_object *as_read, enum kube_patch_type type,
                                   json_object *patch, struct error *err)
{
    doc_set_string(doc_ensure_object(patch, "metadata"), "resourceVersion",
                   doc_string_at(as_read, "metadata", "resourceVersion"));
    enum kube_status status =
        kube_patch(store->client, &ref, type, patch, store->deadline_ms, NULL, err);
    return about(&ref, status == KUBE_NOT_FOUND ? KUBE_CONFLICT : status, err);
}

/* `entries` are pairs of key and PEM, up to a NULL key. Empty PEM removes its key. */
static enum kube_status write_secret(const struct store *store, enum store_secret which,
                                     const char *const *entries, struct error *err)
{
    AUTO_JSON json_object *patch = doc_object_new();

    if (store->secrets[which] == NULL) {
        return create_empty(store, which, err);
    }
    for (; entries[0] != NULL; entries += 2) {
        doc_set(doc_ensure_object(patch, "data"), entries[0],
                text_is_empty(entries[1]) ? NULL : base64_string_new(entries[1]));
    }
    mark(patch);
    return send_patch(store, secret_ref(store, which), store->secrets[which], KUBE_PATCH_MERGE,
                      patch, err);
}

enum kube_status store_write_ca(const struct store *store, const struct issued *ca,
                                const char *previous, struct error *err)
{
    if (ca == NULL) {
        return write_secret(store, STORE_CA, DOC_PATH("previous.crt", previous), err);
    }
    return write_secret(
        store, STORE_CA,
        DOC_PATH("previous.crt", previous, "ca.crt", ca->certificate.data, "ca.key", ca->key.data),
        err);
}

enum kube_status store_write_leaf(const struct store *store, const struct issued *leaf,
                                  const char *issuer, struct error *err)
{
    return write_secret(
        store, STORE_SERVING,
        DOC_PATH("tls.crt", leaf->certificate.data, "tls.key", leaf->key.data, "ca.crt", issuer),
        err);
}

enum kube_status store_publish(const struct store *store, const char *bundle, struct error *err)
{
    AUTO_JSON json_object *encoded = base64_string_new(bundle);
    enum kube_status status = KUBE_OK;

    for (size_t i = 0; i < STORE_CONFIGURATIONS && status == KUBE_OK; i++) {
        AUTO_JSON json_object *patch = doc_object_new();
        bool differs = false;

        DOC_EACH_ITEM (webhook, doc_at(store->configurations[i], "webhooks")) {
            json_object *change = doc_object_new();

            doc_set_string(change, "name", doc_string_at(webhook.value, "name"));
            doc_set(doc_ensure_object(change, "clientConfig"), "caBundle", doc_share(encoded));
            doc_append(doc_ensure_array(patch, "webhooks"), change);
            differs |= !doc_equal(doc_at(webhook.value, "clientConfig", "caBundle"), encoded);
        }
        if (differs) {
            status = send_patch(store, configuration_ref(store, i), store->configurations[i],
                                KUBE_PATCH_STRATEGIC, patch, err);
        }
    }
    return status;
}

enum kube_status store_set_owners(const struct store *store, struct error *err)
{
    enum kube_status status = KUBE_OK;

    for (enum store_secret i = STORE_SERVING; i < STORE_SECRETS && status == KUBE_OK; i++) {
        const json_object *secret = store->secrets[i];
        AUTO_JSON json_object *patch = doc_object_new();
        json_object *owners = owners_new(store, secret);

        doc_set(doc_ensure_object(patch, "metadata"), "ownerReferences", owners);
        if (secret != NULL && doc_count(owners) > 0 && !doc_equal(owners, object_owners(secret))) {
            status = send_patch(store, secret_ref(store, i), secret, KUBE_PATCH_MERGE, patch, err);
        }
    }
    return status;
}
