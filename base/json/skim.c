#include "base/json/skim.h"

#include <ctype.h>
#include <string.h>

#include "base/text.h"

/* What json-c allocates for each, rounded up: an object starts with a 16-slot hash table. */
enum {
    OBJECT_BYTES = 896,
    MEMBER_BYTES = 192,
    ARRAY_BYTES = 384,
    VALUE_BYTES = 112,
    COPIES_OF_A_TEXT = 3, /* in the tree, and in the parser's buffer, which grows by doubling */
};

enum {
    USUAL_KEY_BYTES = 128,
    MOST_SAFE_DIGITS = 18, /* of an int64_t */
};

const struct shape skim_drop[] = {{0}};

static const char escape_letters[] = "\"\\/bfnrt";
static const char escaped_bytes[] = "\"\\/\b\f\n\r\t";

/* The functions below take the position and return the one past what they read, or NULL on a fault.
 * Passed so, it stays in a register. */
struct scan {
    const char *end;
    size_t most_bytes;
    const char *fault_at;
    const char *problem;
    size_t tree_bytes;
    int depth;
};

#define SPECIALIZED inline __attribute__((always_inline))

static const char *keep_collection(struct scan *scan, const char *at, const struct shape *shape,
                                   json_object **out);
static const char *drop_collection(struct scan *scan, const char *at);

static const char *fail(struct scan *scan, const char *at, const char *problem)
{
    scan->fault_at = at;
    scan->problem = at < scan->end ? problem : "the text ends too early";
    return NULL;
}

/* Past the limit the scan goes on, and builds no more. */
static inline bool has_room(const struct scan *scan)
{
    return scan->tree_bytes <= scan->most_bytes;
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
        bool known = peek(scan, at) != '\0' && strchr(escape_letters, *at) != NULL;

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
static SPECIALIZED const char *skip_plain(const struct scan *scan, const char *at)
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
static SPECIALIZED const char *skip_string(struct scan *scan, const char *at, bool *escaped)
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

/* Of what stands between the quotes, which has been scanned. NULL if it has a \u. */
static json_object *unescaped_new(const char *at, const char *end)
{
    AUTO_TEXT struct text plain = {0};

    for (const char *escape = NULL; (escape = memchr(at, '\\', (size_t)(end - at))) != NULL;
         at = escape + 2) {
        if (escape[1] == 'u') {
            return NULL;
        }
        text_append_bytes(&plain, at, (size_t)(escape - at));
        text_append_bytes(&plain,
                          &escaped_bytes[strchr(escape_letters, escape[1]) - escape_letters], 1);
    }
    text_append_bytes(&plain, at, (size_t)(end - at));
    return memory_check(json_object_new_string_len(plain.data, (int)plain.size));
}

/* Surrogates and most numbers have corner cases, which are json-c's to decide. Its parser is slow
 * to start. */
static json_object *scalar_new(const char *start, const char *end, bool escaped)
{
    json_object *value = NULL;
    const char *digit = start;
    int64_t number = 0;
    struct error ignored;

    if (*start == '"' && !escaped) {
        return memory_check(json_object_new_string_len(start + 1, (int)(end - start - 2)));
    }
    if (*start == '"' && (value = unescaped_new(start + 1, end - 1)) != NULL) {
        return value;
    }
    if (*start == 't' || *start == 'f') {
        return memory_check(json_object_new_boolean(*start == 't'));
    }
    while (digit < end && digit - start < MOST_SAFE_DIGITS && *digit >= '0' && *digit <= '9') {
        number = number * 10 + (*digit++ - '0');
    }
    if (digit == end) {
        return memory_check(json_object_new_int64(number));
    }
    if (*start != 'n') {
        doc_parse(start, (size_t)(end - start), &value, &ignored);
    }
    return value;
}

/* The key is in its quotes. */
static void set_member(json_object *object, const char *key, const char *key_end, bool escaped,
                       json_object *owned_value)
{
    size_t size = (size_t)(key_end - key) - 2;
    char usual[USUAL_KEY_BYTES];

    if (escaped || size >= sizeof usual) {
        AUTO_JSON json_object *unusual = scalar_new(key, key_end, escaped);

        doc_set(object, text_or(json_object_get_string(unusual), ""), owned_value);
        return;
    }
    memcpy(usual, key + 1, size);
    usual[size] = '\0';
    doc_set(object, usual, owned_value);
}

/* Unless `out` is NULL it gets what the shape keeps, or after a fault the start of that. */
static SPECIALIZED const char *scan_value(struct scan *scan, const char *start,
                                          const struct shape *shape, json_object **out)
{
    char first = peek(scan, start);
    bool escaped = false;

    if (first == '{' || first == '[') {
        return shape == skim_drop ? drop_collection(scan, start)
                                  : keep_collection(scan, start, shape, out);
    }
    const char *at = first == '"'   ? skip_string(scan, start + 1, &escaped)
                     : first == 't' ? skip_word(scan, start, "true")
                     : first == 'f' ? skip_word(scan, start, "false")
                     : first == 'n' ? skip_word(scan, start, "null")
                                    : skip_number(scan, start);
    if (at != NULL && shape != skim_drop) {
        scan->tree_bytes += VALUE_BYTES + COPIES_OF_A_TEXT * (size_t)(at - start);
        if (out != NULL && has_room(scan)) {
            *out = scalar_new(start, at, escaped);
        }
    }
    return at;
}

/* Here and in the next, a NULL collection is one that is not being built. */
static SPECIALIZED const char *scan_member(struct scan *scan, const char *key,
                                           const struct shape *shape, json_object *object)
{
    json_object *value = NULL;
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
    if (shape != NULL && shape != skim_drop) {
        /* A key with an escape may spell any name. */
        shape = escaped ? NULL : member_shape(shape, key + 1, (size_t)(key_end - key) - 2);
    }
    at = scan_value(scan, skip_space(scan, at + 1), shape, object != NULL ? &value : NULL);
    if (shape != skim_drop) {
        scan->tree_bytes += MEMBER_BYTES + COPIES_OF_A_TEXT * (size_t)(key_end - key);
        if (object != NULL && has_room(scan)) {
            set_member(object, key, key_end, escaped, value);
        } else if (object != NULL) {
            json_object_put(value);
        }
    }
    return at;
}

static SPECIALIZED const char *scan_item(struct scan *scan, const char *at,
                                         const struct shape *shape, json_object *array)
{
    json_object *item = NULL;

    at = scan_value(scan, at, shape, array != NULL ? &item : NULL);
    if (array != NULL) {
        doc_append(array, item);
    }
    return at;
}

static SPECIALIZED const char *scan_collection(struct scan *scan, const char *at,
                                               const struct shape *shape, json_object *collection)
{
    bool is_object = *at == '{';
    char closing = is_object ? '}' : ']';

    if (++scan->depth > DOC_DEPTH_LIMIT) {
        return fail(scan, at + 1, "nested deeper than the limit of 200");
    }
    at = skip_space(scan, at + 1);
    for (bool more = peek(scan, at) != closing; more; at = skip_space(scan, at + more)) {
        collection = has_room(scan) ? collection : NULL;
        at = is_object ? scan_member(scan, at, shape, collection)
                       : scan_item(scan, at, shape, collection);
        if (at == NULL) {
            return NULL;
        }
        at = skip_space(scan, at);
        more = peek(scan, at) == ',';
    }
    if (peek(scan, at) != closing) {
        return fail(scan, at, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
    }
    scan->depth--;
    return at + 1;
}

static const char *keep_collection(struct scan *scan, const char *at, const struct shape *shape,
                                   json_object **out)
{
    scan->tree_bytes += *at == '{' ? OBJECT_BYTES : ARRAY_BYTES;
    if (out != NULL) {
        *out = *at == '{' ? doc_object_new() : doc_array_new();
    }
    return scan_collection(scan, at, shape, out != NULL ? *out : NULL);
}

/* Most of the text goes through this copy, from which the compiler takes all that keeps. */
static const char *drop_collection(struct scan *scan, const char *at)
{
    return scan_collection(scan, at, skim_drop, NULL);
}

/* Scans the value at *at, and moves past it. With `alone`, only space may follow. */
static bool scan_text(struct scan *scan, const char **at, const struct shape *shape, bool alone,
                      json_object **out, struct error *err)
{
    AUTO_JSON json_object *tree = NULL;
    const char *rest = scan_value(scan, skip_space(scan, *at), shape, out != NULL ? &tree : NULL);

    if (alone && rest != NULL && skip_space(scan, rest) < scan->end) {
        rest = fail(scan, skip_space(scan, rest), "text after the document");
    }
    if (rest == NULL) {
        return error_set(err, "invalid JSON at byte %zu: %s", (size_t)(scan->fault_at - *at),
                         scan->problem);
    }
    if (out != NULL) {
        *out = has_room(scan) ? STEAL(tree) : NULL;
    }
    *at = rest;
    return true;
}

bool skim(const char *text, size_t size, const struct shape *shape, size_t most_bytes,
          json_object **out, size_t *tree_bytes, struct error *err)
{
    const char *at = size > 0 ? text : "";
    struct scan scan = {.end = at + size, .most_bytes = most_bytes};
    bool is_valid = scan_text(&scan, &at, shape, true, out, err);

    *tree_bytes = scan.tree_bytes;
    return is_valid;
}

bool skim_parse(const char *text, size_t size, const struct shape *shape, json_object **out,
                struct error *err)
{
    size_t tree_bytes = 0;

    return skim(text, size, shape, SIZE_MAX, out, &tree_bytes, err);
}

bool skim_parse_next(const char **at, const char *end, const struct shape *shape, json_object **out,
                     struct error *err)
{
    return scan_text(&(struct scan){.end = end, .most_bytes = SIZE_MAX}, at, shape, false, out,
                     err);
}

json_object *skim_tree_new(const char *text)
{
    json_object *tree = NULL;
    struct error ignored;

    skim_parse(text, strlen(text_or(text, "")), NULL, &tree, &ignored);
    return tree;
}
