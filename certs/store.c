#include "certs/store.h"

#include "base/base64.h"
#include "model/object.h"

#define FORMAT_ANNOTATION "holdfast.dev/certificates-format"
#define FORMAT "1"

const char *const store_roles[STORE_OBJECTS] = {"mutating", "validating", "serving", "ca"};

struct object_key store_ref(const struct store_names *names, enum store_object which)
{
    const char *kind =
        which == STORE_MUTATING ? "MutatingWebhookConfiguration" : "ValidatingWebhookConfiguration";

    return which < STORE_SERVING
               ? (struct object_key){"admissionregistration.k8s.io", "v1", kind, NULL,
                                     names->of[which]}
               : (struct object_key){"", "v1", "Secret", names->namespace, names->of[which]};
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

void store_done(struct certificate_store *store)
{
    for (size_t i = 0; i < STORE_OBJECTS; i++) {
        json_object_put(store->objects[i]);
    }
    json_object_put(store->decoded);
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
bool store_read(struct certificate_store *store, struct error *err)
{
    store->decoded = doc_object_new();
    for (enum store_object i = 0; i < STORE_OBJECTS; i++) {
        struct object_key ref = store_ref(store->names, i);
        enum kube_status status =
            kube_get(store->client, &ref, NULL, store->deadline_ms, &store->objects[i], err);

        if (about(&ref, status, err) != KUBE_OK && status != KUBE_NOT_FOUND) {
            return false;
        }
        if (i >= STORE_SERVING && !check_format(store->objects[i], err)) {
            return error_wrap(err, "Secret %s/%s is left alone", ref.namespace, ref.name);
        }
        DOC_EACH_ITEM (webhook, doc_at(store->objects[i], "webhooks")) {
            doc_append(doc_ensure_array(store->decoded, "bundles"),
                       decoded_new(doc_at(webhook.value, "clientConfig", "caBundle")));
        }
        DOC_EACH_MEMBER (member, doc_at(store->objects[i], "data")) {
            doc_set(doc_ensure_object(store->decoded, store_roles[i]), member.key,
                    decoded_new(member.value));
        }
    }
    return true;
}

struct rotation_state store_state(const json_object *decoded)
{
    const json_object *ca = doc_at(decoded, store_roles[STORE_CA]);
    const json_object *serving = doc_at(decoded, store_roles[STORE_SERVING]);

    return (struct rotation_state){
        .ca = doc_string_at(ca, "ca.crt"),
        .ca_key = doc_string_at(ca, "ca.key"),
        .previous = doc_string_at(ca, "previous.crt"),
        .leaf = doc_string_at(serving, "tls.crt"),
        .leaf_key = doc_string_at(serving, "tls.key"),
        .leaf_issuer = doc_string_at(serving, "ca.crt"),
        .bundles = doc_at(decoded, "bundles"),
    };
}

/* Makes its owners the configurations that exist, after those of other kinds that `stored` has. */
static void set_owners(const struct certificate_store *store, json_object *secret,
                       const json_object *stored)
{
    json_object *owners =
        doc_ensure_array(doc_ensure_object(secret, "metadata"), "ownerReferences");

    DOC_EACH_ITEM (owner, object_owners(stored)) {
        if (!text_ends_with(doc_string_at(owner.value, "kind"), "WebhookConfiguration")) {
            doc_append(owners, doc_share(owner.value));
        }
    }
    for (enum store_object i = STORE_MUTATING; i <= STORE_VALIDATING; i++) {
        const json_object *configuration = store->objects[i];

        if (configuration != NULL) {
            object_add_owner(secret, doc_string_at(configuration, "apiVersion"),
                             store_ref(store->names, i).kind, store->names->of[i],
                             doc_string_at(configuration, "metadata", "uid"));
        }
    }
}

static void mark(json_object *secret)
{
    json_object *metadata = doc_ensure_object(secret, "metadata");

    doc_set_string(doc_ensure_object(metadata, "annotations"), FORMAT_ANNOTATION, FORMAT);
    doc_set_string(doc_ensure_object(metadata, "labels"), MANAGED_BY_LABEL, "holdfast");
}

/* RBAC can limit `create` to a name only if the name is in the URL, as it is for an apply. An apply
 * cannot insist that the object be new, so it carries no certificate to overwrite one with. */
static enum kube_status create_empty(const struct certificate_store *store, enum store_object which,
                                     struct error *err)
{
    struct object_key ref = store_ref(store->names, which);
    AUTO_JSON json_object *secret = object_new("v1", "Secret", ref.namespace, ref.name);

    set_owners(store, secret, NULL);
    mark(secret);
    if (which == STORE_SERVING) {
        doc_set_string(secret, "type", "kubernetes.io/tls");
        doc_set_string(doc_ensure_object(secret, "data"), "tls.crt", "");
        doc_set_string(doc_ensure_object(secret, "data"), "tls.key", "");
    }
    enum kube_status status =
        kube_send(store->client, KUBE_APPLY, &ref, secret, store->deadline_ms, NULL, err);
    if (status == KUBE_OK) {
        error_write(err, "it was missing");
    }
    return about(&ref, status == KUBE_OK ? KUBE_CONFLICT : status, err);
}

static enum kube_status send_patch(const struct certificate_store *store, enum store_object which,
                                   enum kube_verb type, json_object *patch, struct error *err)
{
    struct object_key ref = store_ref(store->names, which);

    doc_set_string(doc_ensure_object(patch, "metadata"), "resourceVersion",
                   doc_string_at(store->objects[which], "metadata", "resourceVersion"));
    enum kube_status status =
        kube_send(store->client, type, &ref, patch, store->deadline_ms, NULL, err);
    return about(&ref, status == KUBE_NOT_FOUND ? KUBE_CONFLICT : status, err);
}

/* `entries` are pairs of key and PEM, up to a NULL key. Empty PEM removes its key. */
static enum kube_status write_secret(const struct certificate_store *store, enum store_object which,
                                     const char *const *entries, struct error *err)
{
    AUTO_JSON json_object *patch = doc_object_new();

    if (store->objects[which] == NULL) {
        return create_empty(store, which, err);
    }
    for (; entries[0] != NULL; entries += 2) {
        doc_set(doc_ensure_object(patch, "data"), entries[0],
                text_is_empty(entries[1]) ? NULL : base64_string_new(entries[1]));
    }
    mark(patch);
    return send_patch(store, which, KUBE_PATCH_MERGE, patch, err);
}

static enum kube_status publish(const struct certificate_store *store, const char *bundle,
                                struct error *err)
{
    AUTO_JSON json_object *encoded = base64_string_new(bundle);
    enum kube_status status = KUBE_OK;

    for (enum store_object i = STORE_MUTATING; i <= STORE_VALIDATING && status == KUBE_OK; i++) {
        AUTO_JSON json_object *patch = doc_object_new();
        bool differs = false;

        DOC_EACH_ITEM (webhook, doc_at(store->objects[i], "webhooks")) {
            json_object *change = doc_object_new();

            doc_set_string(change, "name", doc_string_at(webhook.value, "name"));
            doc_set(doc_ensure_object(change, "clientConfig"), "caBundle", doc_share(encoded));
            doc_append(doc_ensure_array(patch, "webhooks"), change);
            differs |= !doc_equal(doc_at(webhook.value, "clientConfig", "caBundle"), encoded);
        }
        if (differs) {
            status = send_patch(store, i, KUBE_PATCH_STRATEGIC, patch, err);
        }
    }
    return status;
}

static enum kube_status adopt_secrets(const struct certificate_store *store, struct error *err)
{
    enum kube_status status = KUBE_OK;

    for (enum store_object i = STORE_SERVING; i <= STORE_CA && status == KUBE_OK; i++) {
        const json_object *secret = store->objects[i];
        AUTO_JSON json_object *patch = doc_object_new();

        set_owners(store, patch, secret);
        if (secret != NULL && doc_count(object_owners(patch)) > 0 &&
            !doc_equal(object_owners(patch), object_owners(secret))) {
            status = send_patch(store, i, KUBE_PATCH_MERGE, patch, err);
        }
    }
    return status;
}

enum kube_status store_take_step(const struct certificate_store *store,
                                 const struct rotation_policy *policy,
                                 const struct rotation_plan *plan, time_t now, struct error *err)
{
    struct rotation_state state = store_state(store->decoded);
    AUTO_ISSUED struct issued made = {0};

    switch (plan->step) {
    case ROTATION_NEW_CA:
        return issue_ca(now, policy->ca_lifetime_s, &made, err)
                   ? write_secret(store, STORE_CA,
                                  DOC_PATH("previous.crt", plan->trusted.data, "ca.crt",
                                           made.certificate.data, "ca.key", made.key.data),
                                  err)
                   : KUBE_FAILED;
    case ROTATION_RETAIN:
        return write_secret(store, STORE_CA, DOC_PATH("previous.crt", plan->trusted.data), err);
    case ROTATION_PUBLISH:
        return publish(store, plan->trusted.data, err);
    case ROTATION_REISSUE:
        return issue_leaf(state.ca, state.ca_key, policy->hosts, now, policy->leaf_lifetime_s,
                          &made, err)
                   ? write_secret(store, STORE_SERVING,
                                  DOC_PATH("tls.crt", made.certificate.data, "tls.key",
                                           made.key.data, "ca.crt", state.ca),
                                  err)
                   : KUBE_FAILED;
    case ROTATION_DROP:
        return write_secret(store, STORE_CA, DOC_PATH("previous.crt", ""), err);
    case ROTATION_DONE:
    case ROTATION_WAIT:
        break;
    }
    return adopt_secrets(store, err);
}
