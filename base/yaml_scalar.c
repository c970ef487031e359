#include "base/yaml_scalar.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words != NULL && strcmp(word, *words) != 0) {
        words++;
    }
    return *words != NULL;
}

static bool parse_integer(const char *number, int64_t *out)
{
    const char *digits = number + (*number == '-' || *number == '+');
    char *end = NULL;
    int base = 0;

    if (digits[0] == '0' && digits[1] != '\0' && strchr("bBoO", digits[1]) != NULL) {
        base = digits[1] == 'b' || digits[1] == 'B' ? 2 : 8;
        digits += 2;
    }
    if (*digits < '0' || *digits > '9') {
        return false;
    }
    errno = 0;
    long long magnitude = strtoll(digits, &end, base);
    *out = *number == '-' ? -magnitude : magnitude;
    return errno == 0 && *end == '\0';
}

static json_object *number_new(const char *plain)
{
    AUTO_TEXT struct text bare = {0};
    int64_t integer = 0;
    char *end = NULL;

    for (; *plain != '\0'; plain++) {
        text_append_bytes(&bare, plain, *plain != '_' ? 1 : 0);
    }
    const char *number = text_string(&bare);
    if (parse_integer(number, &integer)) {
        return memory_check(json_object_new_int64(integer));
    }
    double real = strtod(number, &end);
    if (end == number || *end != '\0' || number[strspn(number, "0123456789+-.eE")] != '\0' ||
        !isfinite(real)) {
        return NULL;
    }
    /* kubectl goes through JSON, where 1e3 and 1.0 come out as integers. */
    bool whole = fabs(real) < 1e15 && real == floor(real);
    return memory_check(whole ? json_object_new_int64((int64_t)real)
                              : json_object_new_double(real));
}

json_object *yaml_scalar_new(const char *plain)
{
    static const char *const nulls[] = {"", "~", "null", "Null", "NULL", NULL};
    static const char *const truths[] = {"y",    "Y",    "yes", "Yes", "YES", "true",
                                         "True", "TRUE", "on",  "On",  "ON",  NULL};
    static const char *const falsehoods[] = {"n",     "N",     "no",  "No",  "NO",  "false",
                                             "False", "FALSE", "off", "Off", "OFF", NULL};

    if (strnlen(plain, 6) < 6) {
        if (is_one_of(plain, nulls)) {
            return NULL;
        }
        if (is_one_of(plain, truths) || is_one_of(plain, falsehoods)) {
            return memory_check(json_object_new_boolean(is_one_of(plain, truths)));
        }
    }
    json_object *number = strchr("0123456789+-.", plain[0]) != NULL ? number_new(plain) : NULL;
    return number != NULL ? number : doc_string_new(plain);
}
