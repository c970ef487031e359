/* Where each value of an owner stands in its children. */
#pragma once

#include "policy/family/audience.h"

/* The most pairs of an owner's value and a child's that are looked at. */
#define MOST_COMPARISONS 50000000
#define MOST_MATCHES 200000 /* of those, that agree or share a name */

enum agreement_basis {
    AGREES_IN_PLACE, /* where Kubernetes has such a setting, or under the same name */
    AGREES_IN_LIKE_NAME,
    AGREES_ELSEWHERE, /* the value is there, and is unlikely to be by chance */
    AGREES_IN_NAME,   /* under the same name, in what may be the operator's words for it */
    DISAGREES,        /* under the same name, with a value that cannot mean the same */
};

struct match {
    const struct wish *wish;
    const struct leaf *leaf;
    const struct child *child;
    const struct fact *fact;
    enum agreement_basis basis;
};

struct comparison {
    struct wishes wishes;
    struct match *matches;
    size_t count;
    bool *has_arrived; /* for each leaf of each wish, from its index in `first_leaves` */
    size_t *first_leaves;
    bool is_beyond_limits;
};

/* One wish, as a check holds it against the children. */
struct asked {
    const struct subject *subject;
    const struct family *family;
    const struct comparison *comparison;
    const struct wish *wish;
    const struct audience *audience; /* NULL where the check needs none */
};

/* Made once for the family, which is comparable. */
const struct comparison *comparison_of(struct family *family);

/* Whether any child has it. */
bool comparison_has_arrived(const struct comparison *comparison, const struct wish *wish,
                            const struct leaf *leaf);

/* Whether a change of it would show: a child has its value or its name, or a place for it. */
bool comparison_covers(struct family *family, const struct wish *wish);

/* Whether the fact is where a child has that leaf of a known setting, whatever its value. */
bool wish_has_place(const struct wish *wish, const struct leaf *leaf, const struct fact *fact);

/* Whether it says what the leaf does, alone or among other things. */
bool fact_holds(const struct fact *fact, const struct leaf *leaf);

/* False for a value that a default may have put there, or that the operator fills in. */
bool leaf_asks_for_something(const struct leaf *leaf);
