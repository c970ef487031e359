/* The certificates as a cluster holds them: two Secrets, and the caBundle of each webhook. Every
 * write is conditional on what was read, so a stale writer gets KUBE_CONFLICT.
 *
 * Format: the CA's Secret is Opaque, with ca.crt, ca.key, and during a rotation previous.crt. The
 * serving one is kubernetes.io/tls, with tls.crt, tls.key, and their issuer as ca.crt. Both have
 * the annotation holdfast.dev/certificates-format: "1" and the label app.kubernetes.io/managed-by:
 * holdfast, and the two webhook configurations own them. */
#pragma once

#include "certs/issue.h"
#include "certs/rotation.h"
#include "kube/client.h"

enum store_secret {
    STORE_SERVING,
    STORE_CA,
    STORE_SECRETS
};

enum {
    STORE_CONFIGURATIONS = 2
};

/* "serving" and "ca". */
extern const char *const store_roles[STORE_SECRETS];

struct store_names {
    const char *namespace;
    const char *secrets[STORE_SECRETS];
    const char *configuration; /* of both the mutating and the validating one */
};

/* One reading. Set the first three and leave the rest zero. An absent object is NULL. */
struct store {
    struct kube_client *client;
    const struct store_names *names;
    int64_t deadline_ms;
    json_object *configurations[STORE_CONFIGURATIONS];
    json_object *secrets[STORE_SECRETS];
    json_object *decoded; /* the PEM in all of them */
};

enum {
    STORE_OBJECTS = STORE_CONFIGURATIONS + STORE_SECRETS
};

/* One of them all. It borrows the names. */
struct object_key store_ref(const struct store *store, size_t index);

void store_done(struct store *store);

/* Refuses a Secret that holds someone else's data, or a format that this release does not know. */
bool store_read(struct store *store, struct error *err);

/* Borrows from the store. */
struct rotation_state store_state(const struct store *store);

/* Where the Secret is missing, these two only create it, empty, and answer KUBE_CONFLICT. A NULL
 * `ca` keeps the one that is there. */
enum kube_status store_write_ca(const struct store *store, const struct issued *ca,
                                const char *previous, struct error *err);
enum kube_status store_write_leaf(const struct store *store, const struct issued *leaf,
                                  const char *issuer, struct error *err);

enum kube_status store_publish(const struct store *store, const char *bundle, struct error *err);

/* Makes the webhook configurations own the Secrets, so that uninstalling removes those too. */
enum kube_status store_set_owners(const struct store *store, struct error *err);
