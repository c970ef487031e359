/* Which of an owner's fields is for which slot of which of its workloads, by their names alone.
 * A false alarm costs more than a miss, so whatever could explain a value does. */
#pragma once

#include "model/slot.h"
#include "policy/links/lineage.h"

/* The most pairs of an owner's field and a slot that are weighed. */
#define MOST_PAIRS 20000

struct inferred {
    const struct owner_field *field; /* NULL if there is none */
    size_t candidates;               /* the workloads that it may be for, if it is not just this */
    bool is_beyond_limits;           /* nothing could be inferred */
};

/* The field that is most likely for this slot of the subject. */
struct inferred inference_source(struct lineage *lineage, struct ancestor *ancestor,
                                 const struct slot *slot);

/* The same, if the slot does not hold it, and no other that it may be for does either. */
struct inferred inference_unmet(struct lineage *lineage, struct ancestor *ancestor,
                                const struct slot *slot);

struct agreement {
    const struct owner_field *field; /* NULL if there is none */
    bool is_tentative;               /* its words name something else, so once may be chance */
};

/* The field whose value the slot holds, if that is no accident and no other field explains it. */
struct agreement inference_agreement(struct lineage *lineage, struct ancestor *ancestor,
                                     const struct slot *slot);

/* Whether another field may have taken the place of the one at `pointer`. With `held`, the slot
 * must hold that other one, which may then be one that speaks of no workload. */
bool inference_is_overruled(struct lineage *lineage, struct ancestor *ancestor,
                            const struct slot *slot, const char *pointer, bool held);
