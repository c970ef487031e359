#include "base/yaml/scalar.h"

#include <ctype.h>
#include <errno.h>
#include <float.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static bool is_one_of(const char *word, const char *const *words)
{
    while (*words != NULL && strcmp(word, *words) != 0) {
        words++;
    }
    return *words != NULL;
}

static int base_of(const char *digits)
{
    const char *prefix = digits[0] == '0' ? digits + 1 : "";

    switch (tolower((unsigned char)*prefix)) {
    case 'x':
        return 16;
    case 'o':
        return 8;
    case 'b':
        return 2;
    default:
        return digits[0] == '0' ? 0 : 10;
    }
}

/* Anything from the least int64 to the greatest uint64, or NULL. */
static json_object *integer_new(const char *number)
{
    const char *digits = number + (*number == '-' || *number == '+');
    int base = base_of(digits);
    bool negative = *number == '-';
    char *end = NULL;

    digits += base == 0 || base == 10 ? 0 : 2;
    if (digits[strspn(digits, "0123456789abcdefABCDEF")] != '\0') {
        return NULL;
    }
    errno = 0;
    uint64_t magnitude = strtoull(digits, &end, base);
    if (errno != 0 || end == digits || *end != '\0' ||
        (negative && magnitude > (uint64_t)INT64_MAX + 1)) {
        return NULL;
    }
    return memory_check(negative || magnitude <= INT64_MAX
                            ? json_object_new_int64((int64_t)(negative ? -magnitude : magnitude))
                            : json_object_new_uint64(magnitude));
}

/* json-c alone would print 0.1 as 0.10000000000000001. */
static json_object *real_new(double real)
{
    char text[32];

    for (int digits = DBL_DIG; digits <= DBL_DECIMAL_DIG; digits++) {
        snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtod(text, NULL) == real) {
            break;
        }
    }
    return memory_check(json_object_new_double_s(real, text));
}

/* After a leading dot, kubectl takes an underscore only between digits. */
static bool has_stray_underscore(const char *plain)
{
    for (const char *at = strchr(plain, '_'); plain[0] == '.' && at != NULL;
         at = strchr(at + 1, '_')) {
        if (!isdigit((unsigned char)at[-1]) || !isdigit((unsigned char)at[1])) {
            return true;
        }
    }
    return false;
}

static json_object *number_new(const char *plain)
{
    AUTO_TEXT struct text bare = {0};
    char *end = NULL;

    for (const char *at = plain; *at != '\0'; at++) {
        text_append_bytes(&bare, at, *at != '_' ? 1 : 0);
    }
    const char *number = text_string(&bare);
    json_object *integer = integer_new(number);
    if (integer != NULL) {
        return integer;
    }
    double real = strtod(number, &end);
    if (end == number || *end != '\0' || number[strspn(number, "0123456789+-.eE")] != '\0' ||
        !isfinite(real) || has_stray_underscore(plain)) {
        return NULL;
    }
    /* kubectl goes through JSON, where 1e3 and 1.0 come out as integers. */
    bool whole = fabs(real) < 1e15 && real == floor(real);
    return whole ? memory_check(json_object_new_int64((int64_t)real)) : real_new(real);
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
