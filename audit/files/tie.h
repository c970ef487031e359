/* The copies of one object that are nearest to a viewer, and equally so. */
#pragma once

#include "audit/files/packed.h"
#include "base/json/skim.h"

struct tied_copy {
    const struct packed *packed;
    size_t object; /* the caller's number for it */
};

/* Start from {0}. */
struct tie {
    struct tied_copy *copies;
    size_t count;
    size_t nearness;
};

/* Leaves it empty. */
void tie_done(struct tie *tie);

/* Call for each copy, in the order of the input. Within one file the last counts, and with no
 * viewer the last of all. */
void tie_offer(struct tie *tie, const struct origin *viewer, struct tied_copy copy);

/* Call last. Puts first the copy that stands for all, which is a named one if there is any. If
 * another differs from it in the fields of `shape`, that comes second; if not, only the first
 * stays. */
void tie_settle(struct tie *tie, const struct shape *shape);

/* For a settled tie of several copies: which they are, and the way out. */
void tie_explain(const struct tie *tie, struct error *why);
