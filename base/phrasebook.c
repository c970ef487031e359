#include "base/phrasebook.h"

#include <stdlib.h>

enum {
    SAMPLES_LIMIT = 32 * 1024,
    LONGEST_SAMPLE = SAMPLES_LIMIT / 8,
    PLACE_BITS = 13,
    SHORTEST_QUOTE = sizeof(uint64_t),
    LONGEST_RUN = UINT8_MAX,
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
    uint16_t place;
};

void phrasebook_done(struct phrasebook *book)
{
    text_done(&book->samples);
    free(STEAL(book->places));
}

static size_t hash_at(const char *bytes)
{
    uint64_t word = 0;

    memcpy(&word, bytes, sizeof word);
    return (size_t)(word * 0x9e3779b97f4a7c15 >> (64 - PLACE_BITS));
}

static void add_sample(struct phrasebook *book, const char *text, size_t size)
{
    size_t place = book->samples.size;

    if (book->places == NULL) {
        book->places = memory_new(sizeof *book->places << PLACE_BITS);
    }
    text_append_bytes(&book->samples, text, size);
    for (; place + SHORTEST_QUOTE <= book->samples.size; place++) {
        book->places[hash_at(book->samples.data + place)] = (uint16_t)place;
    }
}

/* Its length is 0 if there is none that is worth a step. */
static struct quote quote_for(const struct phrasebook *book, const char *text, size_t size)
{
    if (book->places == NULL || size < SHORTEST_QUOTE) {
        return (struct quote){0};
    }
    struct quote quote = {.place = book->places[hash_at(text)]};
    const char *sample = book->samples.data + quote.place;

    /* The NUL that ends the samples is in no text. */
    while (quote.length < size && quote.length < LONGEST_RUN &&
           sample[quote.length] == text[quote.length]) {
        quote.length++;
    }
    return quote.length >= SHORTEST_QUOTE ? quote : (struct quote){0};
}

static void append_steps(const struct phrasebook *book, const char *text, size_t size,
                         struct text *out)
{
    for (size_t at = 0; at < size;) {
        struct quote quote = {0};
        size_t plain = 0;

        for (; at + plain < size && plain < LONGEST_RUN; plain++) {
            quote = quote_for(book, text + at + plain, size - at - plain);
            if (quote.length > 0) {
                break;
            }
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
    if (text == NULL) {
        return NULL;
    }
    size_t size = strlen(text);
    size_t sample_size = size < LONGEST_SAMPLE ? size : LONGEST_SAMPLE;
    AUTO_TEXT struct text steps = {0};

    append_steps(book, text, size, &steps);
    /* The book has nothing like it, so it serves the next ones. */
    if (steps.size > size / 2 && book->samples.size + sample_size <= SAMPLES_LIMIT) {
        add_sample(book, text, sample_size);
    }
    struct abridged *abridged = memory_new(sizeof *abridged + steps.size);
    *abridged = (struct abridged){book, (uint32_t)size, (uint32_t)steps.size};
    memcpy(abridged->steps, text_string(&steps), steps.size);
    return abridged;
}

char *abridged_text_new(const struct abridged *abridged)
{
    if (abridged == NULL) {
        return NULL;
    }
    char *text = memory_resize(NULL, (size_t)abridged->text_size + 1, 1);
    char *end = text;

    for (const unsigned char *step = abridged->steps;
         step < abridged->steps + abridged->steps_size;) {
        size_t plain = *step++;
        struct quote quote = {.length = step[plain]};

        memcpy(&quote.place, step + plain + 1, sizeof quote.place);
        memcpy(end, step, plain);
        memcpy(end + plain, text_string(&abridged->book->samples) + quote.place, quote.length);
        end += plain + quote.length;
        step += plain + 1 + sizeof quote.place;
    }
    *end = '\0';
    return text;
}

size_t abridged_size(const struct abridged *abridged)
{
    return sizeof *abridged + abridged->steps_size;
}
