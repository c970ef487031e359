/* Whether an object's spec has reached its children and their pods. */
#pragma once

#include "audit/why/inquiry.h"

/* Where nothing shows that an operator has seen an edit, it is given this long. */
#define ARRIVAL_PATIENCE_S 45

struct arrival {
    char *awaited;      /* what is not so yet, or NULL */
    bool is_by_silence; /* nothing is awaited, but only since nothing has happened for that long */
};

/* The object is an owner, or a workload, which stands for its owner if it has one. `waited_s` is
 * how long the caller has seen this generation.
 */
struct arrival arrival_of(struct inquiry *inquiry, const json_object *object, time_t waited_s);
