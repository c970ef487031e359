#include "base/words.h"

#include <ctype.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

static bool starts_word(const unsigned char *name, size_t at)
{
    if (at == 0 || !isalnum(name[at - 1])) {
        return true;
    }
    /* The last capital of an acronym starts the next word, as in "CSIDriver". */
    return isupper(name[at]) && (!isupper(name[at - 1]) || islower(name[at + 1]));
}

struct abbreviation {
    const char *written;
    const char *meant;
};

/* The one that a word starts with, as "ctrlplugin" does; or NULL. */
static const struct abbreviation *abbreviation_at(const unsigned char *word)
{
    static const struct abbreviation known[] = {
        {"ctrl", "controller"}, {"mgr", "manager"}, {"svc", "service"}};

    for (size_t i = 0; i < ARRAY_LEN(known); i++) {
        if (tolower(word[0]) == known[i].written[0] &&
            text_starts_with((const char *)word + 1, known[i].written + 1)) {
            return &known[i];
        }
    }
    return NULL;
}

struct words words_of(const char *name)
{
    const unsigned char *bytes = (const unsigned char *)text_or(name, "");
    struct words words = {0};
    size_t size = 0;

    for (size_t at = 0; bytes[at] != '\0' && size + 1 < sizeof words.letters; at++) {
        if (!isalnum(bytes[at])) {
            continue;
        }
        const struct abbreviation *abbreviation = NULL;
        if (starts_word(bytes, at)) {
            if (words.count == MOST_WORDS) {
                break;
            }
            words.starts[words.count++] = (uint8_t)size;
            abbreviation = abbreviation_at(bytes + at);
        }
        if (abbreviation != NULL && size + strlen(abbreviation->meant) < sizeof words.letters) {
            memcpy(words.letters + size, abbreviation->meant, strlen(abbreviation->meant));
            size += strlen(abbreviation->meant);
            at += strlen(abbreviation->written) - 1;
        } else {
            words.letters[size++] = (char)tolower(bytes[at]);
        }
    }
    words.starts[words.count] = (uint8_t)size;
    return words;
}

static word_set run_of(size_t from, size_t to)
{
    return ((word_set)1 << to) - ((word_set)1 << from);
}

word_set words_all(const struct words *words)
{
    return run_of(0, words->count);
}

int word_set_count(word_set set)
{
    return __builtin_popcount(set);
}

static size_t singular_size(const char *letters, size_t size)
{
    return size - (size > 3 && letters[size - 1] == 's');
}

/* The first run from word `first` on that spells these letters. */
static word_set find_letters(const struct words *words, size_t first, const char *letters,
                             size_t size)
{
    size_t wanted = singular_size(letters, size);

    for (size_t from = first; from < words->count && size > 0; from++) {
        const char *start = words->letters + words->starts[from];

        for (size_t to = from + 1; to <= words->count && start[0] == letters[0]; to++) {
            if (singular_size(start, (size_t)(words->starts[to] - words->starts[from])) == wanted &&
                memcmp(start, letters, wanted) == 0) {
                return run_of(from, to);
            }
        }
    }
    return 0;
}

word_set words_find(const struct words *words, const struct words *phrase, size_t from, size_t to)
{
    return find_letters(words, 0, phrase->letters + phrase->starts[from],
                        (size_t)(phrase->starts[to] - phrase->starts[from]));
}

const char *words_find_ending(const char *key, const char *ending)
{
    const char *at = key + strlen(key);

    for (size_t left = strlen(ending); left > 0; left--) {
        bool ends_a_word = isupper((unsigned char)ending[left]) != 0;

        if (ends_a_word && at > key && at[-1] == '_') {
            at--;
        }
        if (at == key || strncasecmp(at - 1, &ending[left - 1], 1) != 0) {
            return NULL;
        }
        at--;
    }
    return at;
}

word_set words_among(const struct words *words, const char *const *listed)
{
    word_set found = 0;

    for (; *listed != NULL; listed++) {
        size_t size = strlen(*listed);

        for (word_set run = find_letters(words, 0, *listed, size); run != 0;
             run = find_letters(words, (size_t)__builtin_ctz(run) + 1, *listed, size)) {
            found |= run;
        }
    }
    return found;
}

bool words_are_all(const struct words *words, const char *const *listed)
{
    return words->count > 0 && words_among(words, listed) == words_all(words);
}

word_set words_numbers(const struct words *words)
{
    word_set found = 0;

    for (size_t i = 0; i < words->count; i++) {
        size_t digits = strspn(words->letters + words->starts[i], "0123456789");

        found |= words->starts[i] + digits >= words->starts[i + 1] ? run_of(i, i + 1) : 0;
    }
    return found;
}

void words_append(const struct words *words, word_set set, struct text *out)
{
    text_append(out, "");
    for (size_t i = 0; i < words->count; i++) {
        if ((set & run_of(i, i + 1)) != 0) {
            text_append_bytes(out, words->letters + words->starts[i],
                              (size_t)(words->starts[i + 1] - words->starts[i]));
        }
    }
}
