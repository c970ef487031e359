/* Decides the next step that keeps the webhook's certificates working. Pure: it depends only on
 * what is stored and on the time, so any controller can carry on from any step.
 *
 * A CA is replaced in this order: NEW_CA, PUBLISH both, wait, REISSUE, wait, DROP, PUBLISH. */
#pragma once

#include <stdint.h>
#include <time.h>

#include "base/json/doc.h"

struct rotation_policy {
    const json_object *hosts; /* a list of strings */
    int64_t ca_lifetime_s;
    int64_t leaf_lifetime_s;
};

/* PEM, as it was found. Anything may be NULL, empty or damaged. */
struct rotation_state {
    const char *ca;
    const char *ca_key;
    const char *previous; /* the other CAs that are still trusted */
    const char *leaf;
    const char *leaf_key;
    const char *leaf_issuer;
    const json_object *bundles; /* a list of strings, one for each webhook */
    const char *last_bundle;    /* from memory, for when all of the above is lost at once */
    bool settled;               /* none of it has changed for the propagation wait */
};

enum rotation_step {
    ROTATION_DONE,
    ROTATION_WAIT,
    ROTATION_NEW_CA,  /* issue a CA, and store it with `trusted` as the previous ones */
    ROTATION_RETAIN,  /* store `trusted` as the previous CAs */
    ROTATION_PUBLISH, /* make `trusted` every webhook's bundle */
    ROTATION_REISSUE, /* issue a leaf */
    ROTATION_DROP,    /* store no previous CAs */
};

struct rotation_plan {
    enum rotation_step step;
    const char *reason;  /* a constant, for logs */
    struct text trusted; /* unless a step above says otherwise, the whole bundle */
    time_t ca_expiry;    /* 0 where there is no readable pair */
    time_t leaf_expiry;
};

#define AUTO_PLAN AUTO(rotation_plan_done)
void rotation_plan_done(struct rotation_plan *plan);

struct rotation_plan rotation_next(const struct rotation_policy *policy,
                                   const struct rotation_state *state, time_t now);
