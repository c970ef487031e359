#include "base/phrasebook.h"

#include <stdlib.h>

enum {
    SAMPLES_LIMIT = 32 * 1024,
    LONGEST_SAMPLE = SAMPLES_LIMIT / 8,
    FEWEST_PLACE_BITS = 8,
    MOST_PLACE_BITS = 13,
    OWN_PLACE_BITS = 10,
    SHORTEST_QUOTE = sizeof(uint64_t),
    LONGEST_RUN = UINT8_MAX,
};

struct phrasebook {
    struct text samples; /* only ever appended to */
    unsigned place_bits;
    uint16_t *places; /* by the hash of a phrase's first bytes, where it may be in the samples */
};

/* Each step is a count and that many plain bytes, then the length and the place of a quote. */
struct abridged {
    const struct phrasebook *book;
    uint32_t text_size;
    uint32_t steps_size;
    unsigned char steps[];
};

struct quote {
    size_t length;
    uint16_t place; /* from SAMPLES_LIMIT on, it is earlier in the text itself */
};

struct phrasebook *phrasebook_named(struct table *books, const char *name)
{
    if (!table_has(books, name)) {
        table_put(books, name, memory_new(sizeof(struct phrasebook)));
    }
    return table_get(books, name);
}

void phrasebook_free(void *book)
{
    text_done(&((struct phrasebook *)book)->samples);
    free(((struct phrasebook *)book)->places);
    free(book);
}

static size_t hash_at(const char *bytes, unsigned bits)
{
    uint64_t word = 0;

    memcpy(&word, bytes, sizeof word);
    return (size_t)(word * 0x9e3779b97f4a7c15 >> (64 - bits));
}

static void add_sample(struct phrasebook *book, const char *text, size_t size)
{
    size_t place = book->samples.size;
    unsigned bits = FEWEST_PLACE_BITS;

    text_append_bytes(&book->samples, text, size);
    /* A cluster may have hundreds of kinds, most with short samples. */
    while (bits < MOST_PLACE_BITS && (size_t)1 << bits < book->samples.size / 2) {
        bits++;
    }
    if (bits != book->place_bits) {
        free(book->places);
        book->places = memory_new(sizeof *book->places << bits);
        book->place_bits = bits;
        place = 0;
    }
    for (; place + SHORTEST_QUOTE <= book->samples.size; place++) {
        book->places[hash_at(book->samples.data + place, bits)] = (uint16_t)place;
    }
}

struct abridging {
    const struct phrasebook *book;
    const char *text;
    size_t size;
    uint16_t own_places[1 << OWN_PLACE_BITS];
};

static size_t common_length(const char *a, const char *b, size_t most)
{
    size_t length = 0;

    while (length < most && length < LONGEST_RUN && a[length] == b[length] && a[length] != '\0') {
        length++;
    }
    return length;
}

/* Its length is 0 if there is none that is worth a step. */
static struct quote quote_for(struct abridging *abridging, size_t at)
{
    const struct phrasebook *book = abridging->book;
    const char *rest = abridging->text + at;
    struct quote best = {0};

    if (abridging->size - at < SHORTEST_QUOTE) {
        return best;
    }
    if (book->places != NULL) {
        best.place = book->places[hash_at(rest, book->place_bits)];
        best.length = common_length(book->samples.data + best.place, rest, SIZE_MAX);
    }
    uint16_t *earlier = &abridging->own_places[hash_at(rest, OWN_PLACE_BITS)];
    size_t length = common_length(abridging->text + *earlier, rest, at - *earlier);
    if (length > best.length) {
        best = (struct quote){length, (uint16_t)(SAMPLES_LIMIT + *earlier)};
    }
    if (at <= UINT16_MAX - SAMPLES_LIMIT) {
        *earlier = (uint16_t)at;
    }
    return best.length >= SHORTEST_QUOTE ? best : (struct quote){0};
}

static const char *quoted(const struct phrasebook *book, const char *text, uint16_t place)
{
    return place < SAMPLES_LIMIT ? text_string(&book->samples) + place
                                 : text + (place - SAMPLES_LIMIT);
}

static void append_steps(struct abridging *abridging, struct text *out)
{
    const char *text = abridging->text;

    for (size_t at = 0; at < abridging->size;) {
        struct quote quote = {0};
        size_t plain = 0;

        for (; at + plain < abridging->size && plain < LONGEST_RUN; plain++) {
            quote = quote_for(abridging, at + plain);
            if (quote.length > 0) {
                break;
            }
        }
        /* The hashes know only some of the places, so a quote may have begun before. */
        while (quote.length > 0 && quote.length < LONGEST_RUN && plain > 0 && quote.place > 0 &&
               quote.place < SAMPLES_LIMIT &&
               abridging->book->samples.data[quote.place - 1] == text[at + plain - 1]) {
            quote = (struct quote){quote.length + 1, (uint16_t)(quote.place - 1)};
            plain--;
        }
        text_append_bytes(out, (const char *)&(uint8_t){(uint8_t)plain}, 1);
        text_append_bytes(out, text + at, plain);
        text_append_bytes(out, (const char *)&(uint8_t){(uint8_t)quote.length}, 1);
        text_append_bytes(out, (const char *)&quote.place, sizeof quote.place);
        at += plain + quote.length;
    }
}

struct abridged *phrasebook_abridge(struct phrasebook *book, const char *text)
{
    static const struct phrasebook empty;

    if (text == NULL) {
        return NULL;
    }
    const struct phrasebook *source = book != NULL ? book : &empty;
    size_t size = strlen(text);
    size_t sample_size = size < LONGEST_SAMPLE ? size : LONGEST_SAMPLE;
    AUTO_TEXT struct text steps = {0};

    append_steps(&(struct abridging){source, text, .size = size}, &steps);
    /* The book has nothing like it, so it serves the next ones. */
    if (book != NULL && steps.size > size / 3 &&
        book->samples.size + sample_size <= SAMPLES_LIMIT) {
        add_sample(book, text, sample_size);
    }
    struct abridged *abridged = memory_new(sizeof *abridged + steps.size);
    *abridged = (struct abridged){source, (uint32_t)size, (uint32_t)steps.size};
    memcpy(abridged->steps, text_string(&steps), steps.size);
    return abridged;
}

/* Into room for the text and its NUL. */
static char *spell_out(const struct abridged *abridged, char *text)
{
    char *end = text;

    for (const unsigned char *step = abridged->steps;
         step < abridged->steps + abridged->steps_size;) {
        size_t plain = *step++;
        struct quote quote = {.length = step[plain]};

        memcpy(&quote.place, step + plain + 1, sizeof quote.place);
        memcpy(end, step, plain);
        memcpy(end + plain, quoted(abridged->book, text, quote.place), quote.length);
        end += plain + quote.length;
        step += plain + 1 + sizeof quote.place;
    }
    *end = '\0';
    return text;
}

char *abridged_text_new(const struct abridged *abridged)
{
    return abridged != NULL
               ? spell_out(abridged, memory_resize(NULL, (size_t)abridged->text_size + 1, 1))
               : NULL;
}

void abridged_append(const struct abridged *abridged, struct text *out)
{
    text_reserve(out, abridged->text_size);
    spell_out(abridged, out->data + out->size);
    out->size += abridged->text_size;
}

size_t abridged_size(const struct abridged *abridged)
{
    return sizeof *abridged + abridged->steps_size;
}
