#include "base/yaml/odd_space.h"

#include <ctype.h>
#include <string.h>

/* In UTF-8, where byte order is the order of characters. */
static const struct odd_space {
    const char *first;
    const char *last;
    const char *name;
} odd_spaces[] = {
    {u8"\u00a0", u8"\u00a0", "a non-breaking space (U+00A0)"},
    {u8"\u1680", u8"\u1680", "an Ogham space (U+1680)"},
    {u8"\u2000", u8"\u200a", "a typographic space (U+2000 to U+200A)"},
    {u8"\u200b", u8"\u200f", "a zero-width space or mark (U+200B to U+200F)"},
    {u8"\u202f", u8"\u202f", "a narrow non-breaking space (U+202F)"},
    {u8"\u205f", u8"\u205f", "a mathematical space (U+205F)"},
    {u8"\u2060", u8"\u2060", "a zero-width non-breaking space (U+2060)"},
    {u8"\u3000", u8"\u3000", "an ideographic space (U+3000)"},
    {u8"\ufeff", u8"\ufeff", "a byte order mark (U+FEFF)"},
};

static const struct odd_space *find(const char *at)
{
    for (size_t i = 0; !isascii(*at) && i < ARRAY_LEN(odd_spaces); i++) {
        size_t size = strlen(odd_spaces[i].first);

        if (strncmp(at, odd_spaces[i].first, size) >= 0 &&
            strncmp(at, odd_spaces[i].last, size) <= 0) {
            return &odd_spaces[i];
        }
    }
    return NULL;
}

size_t odd_space_size(const char *at)
{
    return find(at) != NULL ? strlen(find(at)->first) : 0;
}

const char *odd_space_find(const char *at)
{
    while (*at != '\0' && find(at) == NULL) {
        at++;
    }
    return text_or(at, NULL);
}

static bool ends_with_one(const char *scalar)
{
    size_t size = strlen(scalar);

    return (size >= 2 && odd_space_size(scalar + size - 2) == 2) ||
           (size >= 3 && odd_space_size(scalar + size - 3) == 3);
}

const char *odd_space_in_scalar(const char *scalar, enum odd_space_place place)
{
    /* kubectl prints a value that holds one without quotes. */
    const char *found = place != PLACE_AFTER_KEY ? odd_space_find(scalar) : NULL;

    if (found == NULL) {
        return NULL;
    }
    size_t before = (size_t)(found - scalar);
    bool follows_key = before > 1 && found[-1] == ':' && memchr(scalar, ' ', before) == NULL;
    bool is_capitalized = !islower((unsigned char)*scalar);
    bool has_more_words = strchr(found, ' ') != NULL;
    if (place == PLACE_ITEM) {
        return follows_key && !is_capitalized && !has_more_words ? found : NULL;
    }
    /* A sentence, such as "Note: ...". */
    if (place == PLACE_APART && follows_key && is_capitalized && has_more_words) {
        return NULL;
    }
    bool is_layout = follows_key || before == 0 || (before == 1 && *scalar == '-') ||
                     (place == PLACE_KEY && ends_with_one(scalar));
    return is_layout ? found : NULL;
}

const char *odd_space_in_line(const char *line)
{
    char previous = '-';

    for (const char *at = line; *at != '\0' && *at != '\n'; at++) {
        if (find(at) != NULL && strchr("-:,\"'{}[]|>", previous) != NULL) {
            return at;
        }
        if (*at != ' ') {
            previous = *at;
        }
    }
    return NULL;
}

const char *odd_space_name(const char *found)
{
    return find(found)->name;
}
