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

/* In the order in which they are read. */
enum store_object {
    STORE_MUTATING,
    STORE_VALIDATING,
    STORE_SERVING,
    STORE_CA,
    STORE_OBJECTS
};

struct store_names {
    const char *namespace;
    const char *of[STORE_OBJECTS];
};

/* "mutating", "validating", "serving" and "ca". */
extern const char *const store_roles[STORE_OBJECTS];

struct object_key store_ref(const struct store_names *names, enum store_object which);

/* One reading. Set the first three and leave the rest zero. */
struct certificate_store {
    struct kube_client *client;
    const struct store_names *names;
    int64_t deadline_ms;
    json_object *objects[STORE_OBJECTS]; /* an absent one is NULL */
    json_object *decoded;                /* the PEM in all of them */
};

void store_done(struct certificate_store *store);

/* Refuses a Secret that holds someone else's data, or a format that this release does not know. */
bool store_read(struct certificate_store *store, struct error *err);

/* Borrows from a reading's `decoded`. */
struct rotation_state store_state(const json_object *decoded);

/* Where a Secret is missing, it is only created, empty, and the answer is KUBE_CONFLICT. With no
 * step to take, it makes the webhook configurations own the Secrets, so that those go in an
 * uninstall. */
enum kube_status store_take_step(const struct certificate_store *store,
                                 const struct rotation_policy *policy,
                                 const struct rotation_plan *plan, time_t now, struct error *err);
