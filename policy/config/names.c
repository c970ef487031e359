#include "policy/config/names.h"

#include <stdlib.h>
#include <string.h>

#include "base/table.h"
#include "base/text.h"

/* A learned config may list thousands of plain names, which must not be tried one by one. */
struct name_index {
    struct table plain;
    struct table others;
};

char *names_filled_new(const char *pattern, const char *owner_name)
{
    const char *mark = strstr(text_or(pattern, ""), OWNER_PLACEHOLDER);

    return mark == NULL ? text_copy(text_or(pattern, ""))
                        : text_format("%.*s%s%s", (int)(mark - pattern), pattern,
                                      text_or(owner_name, ""), mark + strlen(OWNER_PLACEHOLDER));
}

bool names_match_under(const struct names *names, const char *name, const char *owner_name)
{
    if (names->index == NULL) {
        return false;
    }
    bool only_exclusions = table_count(&names->index->plain) == 0;
    bool included = table_has(&names->index->plain, text_or(name, ""));

    TABLE_EACH (row, &names->index->others) {
        AUTO_FREE char *filled = owner_name != NULL ? names_filled_new(row.key, owner_name) : NULL;
        const char *pattern = filled != NULL ? filled : row.key;

        if (pattern[0] != '!') {
            only_exclusions = false;
            included = included || text_matches(pattern, name);
        } else if (text_matches(pattern + 1, name)) {
            return false;
        }
    }
    return included || only_exclusions;
}

bool names_match(const struct names *names, const char *name)
{
    return names_match_under(names, name, NULL);
}

bool names_can_list(const char *name)
{
    return !text_is_empty(name) && name[0] != '!';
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
    if (names->index == NULL) {
        names->index = memory_new(sizeof *names->index);
    }
    table_put(strpbrk(pattern, "*!{") == NULL ? &names->index->plain : &names->index->others,
              pattern, NULL);
}

void names_done(struct names *names)
{
    for (size_t i = 0; i < names->count; i++) {
        free(names->patterns[i]);
    }
    free(names->patterns);
    if (names->index != NULL) {
        table_done(&names->index->plain);
        table_done(&names->index->others);
        free(names->index);
    }
    *names = (struct names){0};
}
