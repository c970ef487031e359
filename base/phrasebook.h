/* Keeps many texts that resemble each other in a fraction of their size. The book holds a few of
 * them whole, and the rest quote from those. For one thread at a time.
 *
 * It is no library, since zlib takes over twenty times as long to put a text, and a dictionary of
 * zstd takes 30 KiB more for each book, of which there may be hundreds. */
#pragma once

#include <stdint.h>

#include "base/table.h"
#include "base/text.h"

struct phrasebook;

/* Lends the table's book of that name, which is made if there is none. The table's free_value must
 * be phrasebook_free, and it must outlast the abridged texts. */
struct phrasebook *phrasebook_named(struct table *books, const char *name);
void phrasebook_free(void *book);

/* One allocation, so release it with free(). */
struct abridged;

/* For both, a NULL text gives NULL. With no book, a text quotes only itself. */
struct abridged *phrasebook_abridge(struct phrasebook *book, const char *text);
char *abridged_text_new(const struct abridged *abridged);

void abridged_append(const struct abridged *abridged, struct text *out);

/* The memory that it takes. */
size_t abridged_size(const struct abridged *abridged);
