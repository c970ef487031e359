/* Keeps many texts that resemble each other in a fraction of their size. The book holds a few of
 * them whole, and the rest quote from those. For one thread at a time. */
#pragma once

#include <stdint.h>

#include "base/text.h"

/* Start from {0}. It must stay in place, and outlast its abridged texts. */
struct phrasebook {
    struct text samples; /* only ever appended to */
    unsigned place_bits;
    uint16_t *places; /* by the hash of a phrase's first bytes, where it may be in the samples */
};

void phrasebook_done(struct phrasebook *book);

/* One allocation, so release it with free(). */
struct abridged;

/* For both, a NULL text gives NULL. With no book, a text quotes only itself. */
struct abridged *phrasebook_abridge(struct phrasebook *book, const char *text);
char *abridged_text_new(const struct abridged *abridged);

/* The memory that it takes. */
size_t abridged_size(const struct abridged *abridged);
