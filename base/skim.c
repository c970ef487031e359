#include "base/skim.h"

#include <ctype.h>
#include <string.h>

/* What json-c allocates for each, rounded up: an object starts with a 16-slot hash table. */
enum {
    OBJECT_BYTES = 896,
    MEMBER_BYTES = 192,
    ARRAY_BYTES = 384,
    VALUE_BYTES = 112
};

const struct shape skim_drop[] = {{0}};

struct scan {
    const char *at;
    const char *end;
    const char *problem;
    struct text *kept;
    size_t tree_bytes;
    int depth;
};

static bool scan_value(struct scan *scan, const struct shape *shape);

static bool fail(struct scan *scan, const char *problem)
{
    scan->problem = scan->at < scan->end ? problem : "the text ends too early";
    return false;
}

static char peek(const struct scan *scan)
{
    return (char)(scan->at < scan->end ? *scan->at : '\0');
}

static bool take(struct scan *scan, char wanted)
{
    bool found = peek(scan) == wanted;

    scan->at += found;
    return found;
}

static void skip_space(struct scan *scan)
{
    while (peek(scan) <= ' ' &&
           (take(scan, ' ') || take(scan, '\n') || take(scan, '\t') || take(scan, '\r'))) {
    }
}

static bool skip_digits(struct scan *scan)
{
    const char *start = scan->at;

    while (peek(scan) >= '0' && peek(scan) <= '9') {
        scan->at++;
    }
    return scan->at > start;
}

static bool skip_number(struct scan *scan)
{
    take(scan, '-');
    bool valid = (take(scan, '0') || skip_digits(scan)) && (!take(scan, '.') || skip_digits(scan));
    if (valid && (take(scan, 'e') || take(scan, 'E'))) {
        scan->at += peek(scan) == '+' || peek(scan) == '-';
        valid = skip_digits(scan);
    }
    return valid || fail(scan, "expected a value");
}

static bool skip_word(struct scan *scan, const char *word)
{
    for (; *word != '\0'; word++) {
        if (!take(scan, *word)) {
            return fail(scan, "expected a value");
        }
    }
    return true;
}

static bool skip_escape(struct scan *scan)
{
    if (take(scan, 'u')) {
        for (int i = 0; i < 4; i++, scan->at++) {
            if (!isxdigit((unsigned char)peek(scan))) {
                return fail(scan, "expected four hex digits after \\u");
            }
        }
        return true;
    }
    if (peek(scan) == '\0' || strchr("\"\\/bfnrt", peek(scan)) == NULL) {
        return fail(scan, "unknown escape");
    }
    scan->at++;
    return true;
}

/* Starts after the opening quote. */
static bool skip_string(struct scan *scan, bool *escaped)
{
    for (;;) {
        const char *at = scan->at;

        while (at < scan->end && (unsigned char)*at >= ' ' && *at != '"' && *at != '\\') {
            at++;
        }
        scan->at = at;
        if (take(scan, '"')) {
            return true;
        }
        if (!take(scan, '\\')) {
            return fail(scan, "control character in a string");
        }
        *escaped = true;
        if (!skip_escape(scan)) {
            return false;
        }
    }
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

static bool is_filter(const struct shape *shape)
{
    return shape != NULL && shape != skim_drop;
}

static bool scan_member(struct scan *scan, const struct shape *shape, bool *first)
{
    const char *key = scan->at;
    bool escaped = false;

    if (!take(scan, '"')) {
        return fail(scan, "expected a key in quotes");
    }
    if (!skip_string(scan, &escaped)) {
        return false;
    }
    size_t key_size = (size_t)(scan->at - key);
    const struct shape *inner = shape;
    skip_space(scan);
    if (!take(scan, ':')) {
        return fail(scan, "expected ':'");
    }
    if (is_filter(shape)) {
        /* A key with an escape may spell any name, so leave it to json-c. */
        inner = escaped ? NULL : member_shape(shape, key + 1, key_size - 2);
    }
    if (is_filter(shape) && inner != skim_drop) {
        text_append_bytes(scan->kept, ",", *first ? 0 : 1);
        text_append_bytes(scan->kept, key, (size_t)(scan->at - key));
        *first = false;
    }
    scan->tree_bytes += inner != skim_drop ? MEMBER_BYTES : 0;
    const char *value = scan->at;
    bool valid = scan_value(scan, inner);
    if (is_filter(shape) && inner == NULL) {
        text_append_bytes(scan->kept, value, (size_t)(scan->at - value));
    }
    return valid;
}

static bool scan_item(struct scan *scan, const struct shape *shape, bool *first)
{
    if (is_filter(shape) && !*first) {
        text_append_bytes(scan->kept, ",", 1);
    }
    *first = false;
    return scan_value(scan, shape);
}

static bool scan_collection(struct scan *scan, const struct shape *shape, const char brackets[2])
{
    bool is_object = brackets[0] == '{';
    bool first = true;

    if (++scan->depth > DOC_DEPTH_LIMIT) {
        return fail(scan, "nested deeper than the limit of 200");
    }
    scan->tree_bytes += shape == skim_drop ? 0 : is_object ? OBJECT_BYTES : ARRAY_BYTES;
    if (is_filter(shape)) {
        text_append_bytes(scan->kept, brackets, 1);
    }
    skip_space(scan);
    if (peek(scan) != brackets[1]) {
        do {
            skip_space(scan);
            if (!(is_object ? scan_member : scan_item)(scan, shape, &first)) {
                return false;
            }
            skip_space(scan);
        } while (take(scan, ','));
    }
    if (is_filter(shape)) {
        text_append_bytes(scan->kept, brackets + 1, 1);
    }
    scan->depth--;
    return take(scan, brackets[1]) ||
           fail(scan, is_object ? "expected ',' or '}'" : "expected ',' or ']'");
}

/* Writes the value only if the shape filters it: a value kept whole is the caller's to copy. */
static bool scan_value(struct scan *scan, const struct shape *shape)
{
    bool escaped = false;

    skip_space(scan);
    const char *start = scan->at;
    char first = peek(scan);
    if (take(scan, '{') || take(scan, '[')) {
        return scan_collection(scan, shape, first == '{' ? "{}" : "[]");
    }
    bool valid = take(scan, '"') ? skip_string(scan, &escaped)
                 : first == 't'  ? skip_word(scan, "true")
                 : first == 'f'  ? skip_word(scan, "false")
                 : first == 'n'  ? skip_word(scan, "null")
                                 : skip_number(scan);
    scan->tree_bytes += shape != skim_drop ? VALUE_BYTES : 0;
    if (is_filter(shape)) {
        text_append_bytes(scan->kept, start, (size_t)(scan->at - start));
    }
    return valid;
}

bool skim(const char *text, size_t size, const struct shape *shape, struct text *kept,
          size_t *tree_bytes, struct error *err)
{
    const char *start = size > 0 ? text : "";
    struct scan scan = {.at = start, .end = start + size, .kept = kept};
    size_t size_before = kept->size;

    if (scan_value(&scan, shape)) {
        skip_space(&scan);
        scan.problem = scan.at < scan.end ? "text after the document" : NULL;
    }
    if (scan.problem != NULL) {
        text_truncate(kept, size_before);
        return error_set(err, "invalid JSON at byte %zu: %s", (size_t)(scan.at - start),
                         scan.problem);
    }
    if (shape == NULL) {
        text_append_bytes(kept, text, size);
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

    return skim(text, size, shape, &kept, NULL, err) && doc_parse(kept.data, kept.size, out, err);
}
