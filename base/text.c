#include "base/text.h"

#include <ctype.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    FIRST_CAPACITY = 256
};

void text_done(struct text *text)
{
    free(text->data);
    *text = (struct text){0};
}

void text_reserve(struct text *text, size_t extra)
{
    size_t needed = text->size + extra + 1;

    if (text->data == NULL || needed > text->capacity) {
        size_t doubled = text->capacity > 0 ? text->capacity * 2 : FIRST_CAPACITY;

        text->capacity = needed > doubled ? needed : doubled;
        text->data = memory_resize(text->data, text->capacity, 1);
        text->data[text->size] = '\0';
    }
}

void text_vprintf(struct text *text, const char *format, va_list arguments)
{
    va_list again;

    text_reserve(text, 255);
    va_copy(again, arguments);
    int size = vsnprintf(text->data + text->size, text->capacity - text->size, format, arguments);
    if (size > 0 && (size_t)size >= text->capacity - text->size) {
        text_reserve(text, (size_t)size);
        vsnprintf(text->data + text->size, (size_t)size + 1, format, again);
    }
    va_end(again);
    text->size += size > 0 ? (size_t)size : 0;
}

void text_printf(struct text *text, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(text, format, arguments);
    va_end(arguments);
}

void text_truncate(struct text *text, size_t size)
{
    if (size < text->size) {
        text->size = size;
        text->data[size] = '\0';
    }
}

const char *text_string(const struct text *text)
{
    return text->data != NULL ? text->data : "";
}

char *text_steal(struct text *text)
{
    char *string = NULL;

    /* To cut a first buffer down would leave a hole in the heap, where malloc reuses a whole one.
     */
    if (text->capacity <= FIRST_CAPACITY) {
        string = memcpy(memory_resize(NULL, text->size + 1, 1), text_string(text), text->size);
        string[text->size] = '\0';
    } else {
        string = memory_resize(STEAL(text->data), text->size + 1, 1);
    }
    text_done(text);
    return string;
}

/* The size of the UTF-8 character that starts here, or 0. */
static inline size_t decode(const unsigned char *at, uint32_t *code)
{
    static const uint32_t smallest[] = {0, 0, 0x80, 0x800, 0x10000};

    *code = *at;
    if (*at < 0xc2 || *at > 0xf4) {
        return *at < 0x80 ? 1 : 0;
    }
    size_t size = *at >= 0xf0 ? 4 : *at >= 0xe0 ? 3 : 2;
    *code &= 0x7fU >> size;
    for (size_t i = 1; i < size; i++) {
        if ((at[i] & 0xc0) != 0x80) {
            return 0;
        }
        *code = *code << 6 | (at[i] & 0x3fU);
    }
    bool surrogate = *code >= 0xd800 && *code <= 0xdfff;
    return *code >= smallest[size] && *code <= 0x10ffff && !surrogate ? size : 0;
}

/* What steers a terminal, breaks a line, reorders text or shows as nothing. */
static bool is_hidden(uint32_t code)
{
    static const uint32_t ranges[][2] = {
        {0, 0x1f},          {0x7f, 0x9f},       {0xad, 0xad},       {0x34f, 0x34f},
        {0x61c, 0x61c},     {0x115f, 0x1160},   {0x180e, 0x180e},   {0x200b, 0x200f},
        {0x2028, 0x202e},   {0x2060, 0x206f},   {0x3164, 0x3164},   {0xfeff, 0xfeff},
        {0xffa0, 0xffa0},   {0xfff9, 0xfffb},   {0xfffe, 0xffff},   {0x13430, 0x1343f},
        {0x1bca0, 0x1bca3}, {0x1d173, 0x1d17a}, {0xe0000, 0xe0fff},
    };

    for (size_t i = 0; i < ARRAY_LEN(ranges) && code >= ranges[i][0]; i++) {
        if (code <= ranges[i][1]) {
            return true;
        }
    }
    return false;
}

bool text_is_utf8(const char *bytes, size_t size)
{
    uint32_t code = 0;

    for (size_t i = 0, step = 0; i < size; i += step) {
        step = decode((const unsigned char *)bytes + i, &code);
        if (step == 0) {
            return false;
        }
    }
    return true;
}

bool text_is_printable(const char *string)
{
    uint32_t code = 0;

    for (size_t step = 0; *string != '\0'; string += step) {
        step = decode((const unsigned char *)string, &code);
        if (step == 0 || is_hidden(code)) {
            return false;
        }
    }
    return true;
}

void text_append_shell_word(struct text *text, const char *word)
{
    static const char plain[] = "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
                                "0123456789_-+=.,:/@%";

    if (word[0] != '\0' && word[strspn(word, plain)] == '\0') {
        text_append(text, word);
        return;
    }
    /* Escaped between plain quotes, it would name something else. */
    bool needs_escapes = !text_is_printable(word);
    text_append(text, needs_escapes ? "$'" : "'");
    for (; *word != '\0'; word++) {
        if (needs_escapes && strchr(plain, *word) == NULL) {
            text_printf(text, "\\%03o", (unsigned char)*word);
        } else if (*word == '\'') {
            text_append(text, "'\\''");
        } else {
            text_append_bytes(text, word, 1);
        }
    }
    text_append(text, "'");
}

static inline bool is_plain(unsigned char byte)
{
    return byte >= ' ' && byte < 0x7f && byte != '"' && byte != '\\';
}

/* `escape` goes before each quote and backslash. */
static void append_printable(struct text *text, const char *string, const char *escape)
{
    const unsigned char *at = (const unsigned char *)string;

    while (*at != '\0') {
        const unsigned char *start = at;

        while (is_plain(*at)) {
            at++;
        }
        text_append_bytes(text, (const char *)start, (size_t)(at - start));
        if (*at == '\0') {
            return;
        }
        uint32_t code = 0;
        size_t size = decode(at, &code);
        if (size == 0 || code < ' ') {
            text_printf(text, "%s\\x%02x", escape, *at);
        } else if (!is_hidden(code)) {
            text_append(text, size == 1 ? escape : "");
            text_append_bytes(text, (const char *)at, size);
        } else if (code <= 0xffff) {
            text_printf(text, "%s\\u%04x", escape, (unsigned)code);
        } else {
            text_printf(text, "%s\\u%04x%s\\u%04x", escape, (unsigned)(0xd7c0 + (code >> 10)),
                        escape, (unsigned)(0xdc00 + (code & 0x3ff)));
        }
        at += size > 0 ? size : 1;
    }
}

void text_append_printable(struct text *text, const char *string)
{
    append_printable(text, string, "");
}

char *text_printable_new(const char *string)
{
    AUTO_TEXT struct text printable = {0};

    text_append_printable(&printable, text_or(string, ""));
    /* Without the room to grow that a buffer has. */
    return string != NULL ? text_copy(text_string(&printable)) : NULL;
}

void text_append_json_string(struct text *text, const char *string)
{
    text_append(text, "\"");
    append_printable(text, string, "\\");
    text_append(text, "\"");
}

void text_list_done(struct text_list *list)
{
    text_done(&list->text);
}

void text_list_add(struct text_list *list, const char *format, ...)
{
    va_list arguments;

    if (++list->count > list->most) {
        text_truncate(&list->text, list->named_size);
        text_printf(&list->text, " and %zu more", list->count - list->most);
        return;
    }
    text_append(&list->text, list->count > 1 ? ", " : "");
    va_start(arguments, format);
    text_vprintf(&list->text, format, arguments);
    va_end(arguments);
    list->named_size = list->text.size;
}

char *text_copy(const char *string)
{
    return string != NULL ? memory_check(strdup(string)) : NULL;
}

char *text_format(const char *format, ...)
{
    struct text text = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&text, format, arguments);
    va_end(arguments);
    return text_steal(&text);
}

const char *text_or(const char *string, const char *fallback)
{
    return string != NULL && string[0] != '\0' ? string : fallback;
}

bool text_is_empty(const char *string)
{
    return string == NULL || string[0] == '\0';
}

bool text_equal(const char *a, const char *b)
{
    const char *left = a != NULL ? a : "";
    const char *right = b != NULL ? b : "";

    return left[0] == right[0] && strcmp(left, right) == 0;
}

bool text_starts_with(const char *string, const char *prefix)
{
    return strncmp(text_or(string, ""), prefix, strlen(prefix)) == 0;
}

bool text_ends_with(const char *string, const char *suffix)
{
    const char *whole = text_or(string, "");
    size_t size = strlen(whole);

    return size >= strlen(suffix) && strcmp(whole + size - strlen(suffix), suffix) == 0;
}

const char *text_line_at(const char *string, size_t number)
{
    for (; number > 1 && *string != '\0'; number--) {
        string += strcspn(string, "\n");
        string += *string == '\n';
    }
    return string;
}

size_t text_line_number(const char *string, const char *within)
{
    size_t number = 1;

    for (; string < within; string++) {
        number += *string == '\n';
    }
    return number;
}

/* Not fnmatch: ?, [ and \ are ordinary characters in user and RBAC names. */
bool text_matches(const char *pattern, const char *string)
{
    const char *at = text_or(string, "");
    const char *after_star = NULL;
    const char *retry = NULL;

    while (*at != '\0') {
        if (*pattern == '*') {
            after_star = ++pattern;
            retry = at;
        } else if (*pattern == *at) {
            pattern++;
            at++;
        } else if (after_star != NULL) {
            pattern = after_star;
            at = ++retry;
        } else {
            return false;
        }
    }
    return pattern[strspn(pattern, "*")] == '\0';
}

bool text_matches_any(const char *const *patterns, const char *string)
{
    while (*patterns != NULL && !text_matches(*patterns, string)) {
        patterns++;
    }
    return *patterns != NULL;
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

size_t text_distance(const char *a, const char *b)
{
    size_t width = strlen(b);
    AUTO_FREE size_t *row = memory_resize(NULL, width + 1, sizeof *row);

    for (size_t j = 0; j <= width; j++) {
        row[j] = j;
    }
    for (size_t i = 0; a[i] != '\0'; i++) {
        size_t diagonal = row[0]++;

        for (size_t j = 1; j <= width; j++) {
            bool same = tolower((unsigned char)a[i]) == tolower((unsigned char)b[j - 1]);
            size_t replace = diagonal + (same ? 0 : 1);

            diagonal = row[j];
            row[j] = smaller(replace, smaller(row[j], row[j - 1]) + 1);
        }
    }
    return row[width];
}

const char *text_nearest(const char *word, const char *const *candidates)
{
    const char *nearest = "";
    size_t fewest = SIZE_MAX;

    for (; *candidates != NULL; candidates++) {
        size_t edits = text_distance(word, *candidates);

        if (edits < fewest) {
            fewest = edits;
            nearest = *candidates;
        }
    }
    return nearest;
}

static int compare_strings(const void *a, const void *b)
{
    return strcmp(*(const char *const *)a, *(const char *const *)b);
}

void text_sort(const char **strings, size_t count)
{
    qsort(strings, count, sizeof *strings, compare_strings);
}
