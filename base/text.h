/* Strings: a growing buffer, comparisons that accept NULL, and escaping. */
#pragma once

#include <stdarg.h>
#include <stdbool.h>
#include <string.h>

#include "base/memory.h"

/* Start from {0}. Once anything is appended, data ends in a NUL that size does not count. */
struct text {
    char *data;
    size_t size;
    size_t capacity;
};

#define BYTE_ORDER_MARK u8"\ufeff"

#define AUTO_TEXT AUTO(text_done)

void text_done(struct text *text);
void text_reserve(struct text *text, size_t extra);

/* These two are inline, so that appending a literal is a few moves. */
static inline void text_append_bytes(struct text *text, const char *bytes, size_t size)
{
    if (text->size + size >= text->capacity || text->data == NULL) {
        text_reserve(text, size);
    }
    if (size > 0) {
        memcpy(text->data + text->size, bytes, size);
    }
    text->size += size;
    text->data[text->size] = '\0';
}

static inline void text_append(struct text *text, const char *string)
{
    text_append_bytes(text, string, strlen(string));
}

void text_printf(struct text *text, const char *format, ...) PRINTF_LIKE(2, 3);
void text_vprintf(struct text *text, const char *format, va_list arguments) PRINTF_LIKE(2, 0);
void text_truncate(struct text *text, size_t size);

/* Never NULL. text_steal leaves the buffer empty. */
const char *text_string(const struct text *text);
char *text_steal(struct text *text);

/* One word for a POSIX shell, quoted only where it has to be. */
void text_append_shell_word(struct text *text, const char *word);

/* A NUL must come at or after the end. */
bool text_is_utf8(const char *bytes, size_t size);

/* Valid UTF-8 on one line, that shows all it holds. ASCII's controls and stray bytes become \xNN.
 * Other controls, and characters that reorder text or show as nothing, become \uNNNN, so that
 * printed JSON keeps its meaning. */
void text_append_printable(struct text *text, const char *string);
char *text_printable_new(const char *string); /* NULL for NULL */
bool text_is_printable(const char *string);   /* as it is */

/* The same as a JSON string, with its quotes. For output too frequent to build as a tree. */
void text_append_json_string(struct text *text, const char *string);

/* Reads "a, b and 3 more" after each addition. Set `most`, and leave the rest zero. */
struct text_list {
    size_t most;
    size_t count;
    size_t named_size;
    struct text text;
};

#define AUTO_TEXT_LIST AUTO(text_list_done)
void text_list_done(struct text_list *list);
void text_list_add(struct text_list *list, const char *format, ...) PRINTF_LIKE(2, 3);

/* text_copy(NULL) is NULL. */
char *text_copy(const char *string);
char *text_format(const char *format, ...) PRINTF_LIKE(1, 2) __attribute__((returns_nonnull));

/* These read NULL as the empty string, as Kubernetes does an absent field. */
const char *text_or(const char *string, const char *fallback);
bool text_is_empty(const char *string);
bool text_equal(const char *a, const char *b);
bool text_starts_with(const char *string, const char *prefix);
bool text_ends_with(const char *string, const char *suffix);

/* Lines count from 1. Past the last one, the first lends the text's end. */
const char *text_line_at(const char *string, size_t number);
size_t text_line_number(const char *string, const char *within);

/* In the pattern, * stands for any run of characters. Nothing else is special. */
bool text_matches(const char *pattern, const char *string);
bool text_matches_any(const char *const *patterns, const char *string); /* NULL ends the list */

/* How many edits turn one into the other, capitals aside. */
size_t text_distance(const char *a, const char *b);

/* The candidate that takes the fewest edits to reach. The list ends in NULL. */
const char *text_nearest(const char *word, const char *const *candidates);

/* In byte order. None may be NULL. */
void text_sort(const char **strings, size_t count);
