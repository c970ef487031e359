/* The words of a name, however it is spelt: "nodeAgent", "node-agent" and "NodeAgents" agree,
 * and so do "ctrl" and "controller". */
#pragma once

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "base/text.h"

#define MOST_WORDS 24

/* A bit for each word. */
typedef uint32_t word_set;

/* A name with more words or letters is cut short. */
struct words {
    char letters[128]; /* in lower case, with nothing between the words */
    uint8_t starts[MOST_WORDS + 1];
    size_t count;
};

struct words words_of(const char *name);

word_set words_all(const struct words *words);
int word_set_count(word_set set);

/* The run of `words` that spells the same as words `from` up to `to` of `phrase`, in the singular
 * or the plural; or 0. */
word_set words_find(const struct words *words, const struct words *phrase, size_t from, size_t to);

/* Where a camelCase ending starts in the key, in any capitals and in snake_case too; or NULL. */
const char *words_find_ending(const char *key, const char *ending);

/* Every run that spells one of the listed words, which are in lower case and end in NULL. */
word_set words_among(const struct words *words, const char *const *listed);

/* Whether it has words, and only those. */
bool words_are_all(const struct words *words, const char *const *listed);

/* Appends the letters of those in the set. */
void words_append(const struct words *words, word_set set, struct text *out);

/* Those that are only digits. */
word_set words_numbers(const struct words *words);
