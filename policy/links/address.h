/* Whether the words on the way to an owner's field speak of one workload, or one container. */
#pragma once

#include "model/kind.h"
#include "model/slot.h"
#include "policy/links/owner_fields.h"

/* A workload as its name describes it. */
struct addressee {
    const json_object *workload;
    const struct kind *kind;
    struct words name;      /* without its owner's */
    word_set own;           /* what sets it apart; nothing does for its owner's main workload */
    struct words component; /* by its label */
    word_set in_sections;   /* of its name, those that a map in the owner's spec is named after */
    const char *main_container;
    bool has_section;         /* the owner's spec has a map that is named after it */
    bool has_the_usual_image; /* all the owner's workloads run the same in their main containers */
    bool is_only;             /* the owner has no others, but for shards of the same */
};

/* Leaves the last two false. */
struct addressee addressee_of(const json_object *workload, const struct kind *kind,
                              const json_object *owner);

const char *addressee_main_image(const struct addressee *addressee);

/* Whether two differ only by a number, as shards do. */
bool addressees_are_peers(const struct addressee *a, const struct addressee *b);

enum address_rank {
    ADDRESS_NONE,
    ADDRESS_POSSIBLE, /* the field may be for it, but is more likely for another */
    ADDRESS_LIKELY,
};

/* What each qualifier of a field adds to its nearness. */
enum {
    NEAR_BY_KIND_OF_WORKLOAD = 1,
    NEAR_BY_CONTAINER = 4,
    NEAR_BY_NAME = 8,
    NEAR_BY_EXACT_CONTAINER = 16,
};

struct address {
    enum address_rank rank;
    int nearness; /* of two fields for one slot, the nearer wins; 0 for a general one */
    /* Of two slots that are as near, the field is for the one with more of the first, and then with
     * fewer of the second. */
    int named_words; /* of the workload's name */
    int other_words; /* that set it apart; with none named, 1 for all but the main workload */
    bool is_partial; /* the field names only a part of a name that means something else */
};

struct address address_of(const struct owner_field *field, const struct addressee *addressee,
                          const struct slot *slot);
