#include "model/node_set.h"

#include <stdlib.h>

enum {
    WORD_BITS = 64
};

struct node_word {
    size_t index;
    uint64_t bits;
};

static uint64_t bit_of(size_t position)
{
    return (uint64_t)1 << (position % WORD_BITS);
}

void node_members_done(struct node_members *members)
{
    free(members->words);
}

/* From the end, since nodes mostly come in the order of their positions. */
static struct node_word *word_for(struct node_members *members, size_t position)
{
    for (size_t i = members->word_count; i-- > 0;) {
        if (members->words[i].index == position / WORD_BITS) {
            return &members->words[i];
        }
    }
    members->words = memory_grow(members->words, members->word_count, sizeof *members->words);
    members->words[members->word_count] = (struct node_word){.index = position / WORD_BITS};
    return &members->words[members->word_count++];
}

void node_members_flip(struct node_members *members, size_t position)
{
    struct node_word *word = word_for(members, position);

    word->bits ^= bit_of(position);
    members->count = (word->bits & bit_of(position)) != 0 ? members->count + 1 : members->count - 1;
}

struct node_set node_set_empty(size_t positions)
{
    size_t count = (positions + WORD_BITS - 1) / WORD_BITS;

    return (struct node_set){count, memory_new(count * sizeof(uint64_t))};
}

struct node_set node_set_copy(const struct node_set *set)
{
    struct node_set copy = node_set_empty(set->word_count * WORD_BITS);

    node_set_unite(&copy, set);
    return copy;
}

void node_set_done(struct node_set *set)
{
    free(set->words);
}

void node_set_add(struct node_set *set, size_t position)
{
    set->words[position / WORD_BITS] |= bit_of(position);
}

bool node_set_has(const struct node_set *set, size_t position)
{
    return (set->words[position / WORD_BITS] & bit_of(position)) != 0;
}

size_t node_set_count(const struct node_set *set)
{
    size_t count = 0;

    for (size_t i = 0; i < set->word_count; i++) {
        count += (size_t)__builtin_popcountll(set->words[i]);
    }
    return count;
}

bool node_set_seek(const struct node_set *set, size_t *position)
{
    uint64_t skipped = bit_of(*position) - 1;

    for (size_t i = *position / WORD_BITS; i < set->word_count; i++, skipped = 0) {
        if ((set->words[i] & ~skipped) != 0) {
            *position = i * WORD_BITS + (size_t)__builtin_ctzll(set->words[i] & ~skipped);
            return true;
        }
    }
    return false;
}

void node_set_unite(struct node_set *set, const struct node_set *other)
{
    for (size_t i = 0; i < set->word_count; i++) {
        set->words[i] |= other->words[i];
    }
}

void node_set_keep(struct node_set *set, const struct node_set *other, bool inside)
{
    for (size_t i = 0; i < set->word_count; i++) {
        set->words[i] &= inside ? other->words[i] : ~other->words[i];
    }
}

void node_set_add_members(struct node_set *set, const struct node_members *members)
{
    for (size_t i = 0; i < members->word_count; i++) {
        set->words[members->words[i].index] |= members->words[i].bits;
    }
}

size_t node_set_remove_members(struct node_set *set, const struct node_members *members)
{
    size_t count = 0;

    for (size_t i = 0; i < members->word_count; i++) {
        uint64_t *word = &set->words[members->words[i].index];

        count += (size_t)__builtin_popcountll(*word & members->words[i].bits);
        *word &= ~members->words[i].bits;
    }
    return count;
}
