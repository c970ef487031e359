#include "policy/config/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/text.h"

bool names_match(const struct names *names, const char *name)
{
    bool only_exclusions = names->count > 0;
    bool included = false;

    for (size_t i = 0; i < names->count; i++) {
        const char *pattern = names->patterns[i];

        if (pattern[0] != '!') {
            only_exclusions = false;
            included = included || text_matches(pattern, name);
        } else if (text_matches(pattern + 1, name)) {
            return false;
        }
    }
    return included || only_exclusions;
}

const char *names_first_literal(const struct names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        if (strchr(names->patterns[i], '*') == NULL && names->patterns[i][0] != '!') {
            return names->patterns[i];
        }
    }
    return NULL;
}

bool names_check_spelling(const struct names *names, const char *const *known, const char *what,
                          struct error *err)
{
    for (size_t i = 0; i < names->count; i++) {
        const char *name = names->patterns[i] + (names->patterns[i][0] == '!');
        size_t same = 0;

        while (known[same] != NULL && !text_equal(known[same], name)) {
            same++;
        }
        if (known[same] == NULL && strchr(name, '*') == NULL) {
            return error_set(err, "\"%s\" is no %s; the nearest is \"%s\"", name, what,
                             text_nearest(name, known));
        }
    }
    return true;
}

void names_add(struct names *names, const char *pattern)
{
    names->patterns = memory_grow(names->patterns, names->count, sizeof *names->patterns);
    names->patterns[names->count++] = text_copy(pattern);
}

void names_done(struct names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        free(names->patterns[i]);
    }
    free(names->patterns);
    *names = (struct names){0};
}
