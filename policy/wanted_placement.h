/* Where an owner wants its workload's pods. Every rule that asks, asks here. */
#pragma once

#include "policy/owner.h"

struct wanted_field {
    const char *pointer; /* where the owner keeps it; NULL if a profile says that it is elsewhere */
    bool from_profile;   /* a profile names that pointer */
    const json_object *listed; /* what the owner has there */
    json_object *value;        /* the same, or the default that stands in for it */
    bool decides;              /* the workload's field must follow it */
    bool misshapen;            /* a profile's pointer leads to a value of another type */
};

struct wanted_placement {
    struct wanted_field node_selector;
    struct wanted_field tolerations;
    json_object *operator_tolerations; /* that the operator may add by itself */
    char *found_pointer;               /* owns a pointer above that was found by a search */
    bool forbids_injection;            /* its operator takes out any toleration that we add */
    bool leaves_tolerations;           /* the owner was read, and leaves its tolerations to us */
};

#define AUTO_WANTED AUTO(wanted_placement_done)
void wanted_placement_done(struct wanted_placement *wanted);

/* Borrows from the owner. For one that was not read, only its profile speaks. */
struct wanted_placement wanted_placement(const struct owner *owner);
