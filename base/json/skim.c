#include "base/json/skim.h"

#include <ctype.h>
#include <string.h>

#include "base/json/build.h"

/* What json-c allocates for each, rounded up: an object starts with a 16-slot hash table. */
enum {
    OBJECT_BYTES = 896,
    MEMBER_BYTES = 192,
    ARRAY_BYTES = 384,
    VALUE_BYTES = 112
};

const struct shape skim_drop[] = {{0}};

/* The functions below take the position and return the one past what they read, or NULL on a fault.
 * Passed so, it stays in a register. */
struct scan {
    const char *end;
    const char *fault_at;
    const char *problem;
    struct text *kept;
    size_t tree_bytes;
    int depth;
};

#define SPECIALIZED inline __attribute__((always_inline))

static const char *keep_collection(struct scan *scan, const char *at, const struct shape *shape);
static const char *drop_collection(struct scan *scan, const char *at);

static const char *fail(struct scan *scan, const char *at, const char *problem)
{
    scan->fault_at = at;
    scan->problem = at < scan->end ? problem : "the text ends too early";
    return NULL;
}

static inline char peek(const struct scan *scan, const char *at)
{
    return (char)(at < scan->end ? *at : '\0');
}

static inline const char *skip_space(const struct scan *scan, const char *at)
{
    while (at < scan->end && *at <= ' ' &&
           (*at == ' ' || *at == '\n' || *at == '\t' || *at == '\r')) {
        at++;
    }
    return at;
}

static const char *skip_digits(struct scan *scan, const char *at)
{
    const char *start = at;

    while (peek(scan, at) >= '0' && peek(scan, at) <= '9') {
        at++;
    }
    return at > start ? at : fail(scan, at, "expected a value");
}

static const char *skip_number(struct scan *scan, const char *at)
{
    at += peek(scan, at) == '-';
    at = peek(scan, at) == '0' ? at + 1 : skip_digits(scan, at);
    if (at != NULL && peek(scan, at) == '.') {
        at = skip_digits(scan, at + 1);
    }
    if (at != NULL && (peek(scan, at) == 'e' || peek(scan, at) == 'E')) {
        at++;
        at = skip_digits(scan, at + (peek(scan, at) == '+' || peek(scan, at) == '-'));
    }
    return at;
}

static const char *skip_word(struct scan *scan, const char *at, const char *word)
{
    for (; *word != '\0'; word++, at++) {
        if (peek(scan, at) != *word) {
            return fail(scan, at, "expected a value");
        }
    }
    return at;
}

static const char *skip_escape(struct scan *scan, const char *at)
{
    if (peek(scan, at) != 'u') {
        bool known = peek(scan, at) != '\0' && strchr("\"\\/bfnrt", *at) != NULL;

        return known ? at + 1 : fail(scan, at, "unknown escape");
    }
    for (int i = 0; i < 4; i++) {
        if (!isxdigit((unsigned char)peek(scan, ++at))) {
            return fail(scan, at, "expected four hex digits after \\u");
        }
    }
    return at + 1;
}

/* Up to a quote, a backslash or a control character, eight bytes at a time. */
static inline const char *skip_plain(const struct scan *scan, const char *at)
{
    const uint64_t ones = UINT64_MAX / 0xff;

    for (uint64_t word = 0; scan->end - at >= 8; at += 8) {
        memcpy(&word, at, 8);
        word = __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__ ? __builtin_bswap64(word) : word;
        /* Subtracting borrows into the top bit of each byte that is zero, or below a space. */
        uint64_t stops =
            (((word ^ ones * '"') - ones) | ((word ^ ones * '\\') - ones) | (word - ones * ' ')) &
            ~word & ones * 0x80;
        if (stops != 0) {
            return at + __builtin_ctzll(stops) / 8;
        }
    }
    while ((unsigned char)peek(scan, at) >= ' ' && *at != '"' && *at != '\\') {
        at++;
    }
    return at;
}

/* Starts after the opening quote. */
static inline const char *skip_string(struct scan *scan, const char *at, bool *escaped)
{
    for (at = skip_plain(scan, at); peek(scan, at) != '"'; at = skip_plain(scan, at)) {
        *escaped = true;
        at = peek(scan, at) == '\\' ? skip_escape(scan, at + 1)
                                    : fail(scan, at, "control character in a string");
        if (at == NULL) {
            return NULL;
        }
    }
    return at + 1;
}

static const struct shape *member_shape(const struct shape *shape, const char *key, size_t size)
{
    for (; shape->key != NULL; shape++) {
        size_t same = 0;

        while (same < size && shape->key[same] == key[same] && key[same] != '*') {
            same++;
        }
        if (shape->key[same] == '*' || (same == size && shape->key[same] == '\0')) {
            return shape->members;
        }
    }
    return skim_drop;
}

static inline bool is_filter(const struct shape *shape)
{
    return shape != NULL && shape != skim_drop;
}

static void keep(struct scan *scan, const char *from, const char *to)
{
    text_append_bytes(scan->kept, from, to != NULL ? (size_t)(to - from) : 0);
}

/* Writes the value only if the shape filters it: a value kept whole is the caller's to copy. */
static SPECIALIZED const char *scan_value(struct scan *scan, const char *start,
                                          const struct shape *shape)
{
    char first = peek(scan, start);
    bool escaped = false;

    if (first == '{' || first == '[') {
        return shape == skim_drop ? drop_collection(scan, start)
                                  : keep_collection(scan, start, shape);
    }
    const char *at = first == '"'   ? skip_string(scan, start + 1, &escaped)
                     : first == 't' ? skip_word(scan, start, "true")
                     : first == 'f' ? skip_word(scan, start, "false")
                     : first == 'n' ? skip_word(scan, start, "null")
                                    : skip_number(scan, start);
    scan->tree_bytes += shape != skim_drop ? VALUE_BYTES : 0;
    if (is_filter(shape)) {
        keep(scan, start, at);
    }
    return at;
}

/* What a filter keeps is followed by a comma. */
static SPECIALIZED const char *scan_member(struct scan *scan, const char *key,
                                           const struct shape *shape)
{
    bool escaped = false;
    const char *key_end = peek(scan, key) == '"' ? skip_string(scan, key + 1, &escaped)
                                                 : fail(scan, key, "expected a key in quotes");

    if (key_end == NULL) {
        return NULL;
    }
    const char *at = skip_space(scan, key_end);
    if (peek(scan, at) != ':') {
        return fail(scan, at, "expected ':'");
    }
    at = skip_space(scan, at + 1);
    /* A key with an escape may spell any name, so leave it to json-c. */
    const struct shape *inner = !is_filter(shape) ? shape
                                : escaped
                                    ? NULL
                                    : member_shape(shape, key + 1, (size_t)(key_end - key) - 2);
    if (is_filter(inner)) {
        keep(scan, key, at);
    }
    at = scan_value(scan, at, inner);
    scan->tree_bytes += inner != skim_drop ? MEMBER_BYTES : 0;
    if (is_filter(shape) && inner != skim_drop) {
        keep(scan, key, inner == NULL ? at : NULL);
        text_append_bytes(scan->kept, ",", 1);
    }
    return at;
}

static SPECIALIZED const char *scan_collection(struct scan *scan, const char *at,
                                               const struct shape *shape)
{
    bool is_object = *at == '{';
    char closing = is_object ? '}' : ']';

    if (++scan->depth > DOC_DEPTH_LIMIT) {
        return fail(scan, at + 1, "nested deeper than the limit of 200");
    }
    scan->tree_bytes += shape == skim_drop ? 0 : is_object ? OBJECT_BYTES : ARRAY_BYTES;
    if (is_filter(shape)) {
        keep(scan, at, at + 1);
    }
    at = skip_space(scan, at + 1);
    for (bool more = peek(scan, at) != closing; more; at = skip_space(scan, at + more)) {
        at = is_object ? scan_member(scan, at, shape) : scan_value(scan, at, shape);
        if (at == NULL) {
            return NULL;
        }
        if (!is_object && is_filter(shape)) {
            text_append_bytes(scan->kept, ",", 1);
        }
        at = skip_space(scan, at);
        more = peek(scan, at) == ',';
    }
    if (peek(scan, at) != closing) {
        return fail(scan, at, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
    }
    if (is_filter(shape)) {
        scan->kept->size -= text_string(scan->kept)[scan->kept->size - 1] == ',';
        keep(scan, at, at + 1);
    }
    scan->depth--;
    return at + 1;
}

static const char *keep_collection(struct scan *scan, const char *at, const struct shape *shape)
{
    return scan_collection(scan, at, shape);
}

/* Most of the text goes through this copy, from which the compiler takes all that keeps. */
static const char *drop_collection(struct scan *scan, const char *at)
{
    return scan_collection(scan, at, skim_drop);
}

/* Scans the value at the start, and returns its end. With `alone`, only space may follow. */
static const char *scan_text(struct scan *scan, const char *start, const struct shape *shape,
                             bool alone, struct error *err)
{
    size_t size_before = scan->kept->size;
    const char *rest = scan_value(scan, skip_space(scan, start), shape);

    if (alone && rest != NULL && skip_space(scan, rest) < scan->end) {
        fail(scan, skip_space(scan, rest), "text after the document");
    }
    if (scan->problem != NULL || rest == NULL) {
        text_truncate(scan->kept, size_before);
        error_write(err, "invalid JSON at byte %zu: %s", (size_t)(scan->fault_at - start),
                    scan->problem);
        return NULL;
    }
    if (shape == NULL) {
        keep(scan, start, rest);
    }
    return rest;
}

bool skim(const char *text, size_t size, const struct shape *shape, struct text *kept,
          size_t *tree_bytes, struct error *err)
{
    const char *start = size > 0 ? text : "";
    struct scan scan = {.end = start + size, .kept = kept};
    size_t size_before = kept->size;

    if (scan_text(&scan, start, shape, true, err) == NULL) {
        return false;
    }
    if (tree_bytes != NULL) {
        /* A string stands in the tree, and in the parser's buffer, which grows by doubling. */
        *tree_bytes = scan.tree_bytes + 3 * (kept->size - size_before);
    }
    return true;
}

bool skim_parse(const char *text, size_t size, const struct shape *shape, json_object **out,
                struct error *err)
{
    AUTO_TEXT struct text kept = {0};

    if (!skim(text, size, shape, &kept, NULL, err)) {
        return false;
    }
    *out = build_tree(kept.data);
    return true;
}

bool skim_parse_next(const char **at, const char *end, const struct shape *shape, json_object **out,
                     struct error *err)
{
    AUTO_TEXT struct text kept = {0};
    struct scan scan = {.end = end, .kept = &kept};
    const char *rest = scan_text(&scan, *at, shape, false, err);

    if (rest == NULL) {
        return false;
    }
    *out = build_tree(kept.data);
    *at = rest;
    return true;
}
