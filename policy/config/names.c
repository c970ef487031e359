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
