#include "model/plain_value.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>
#include <strings.h>

#include "base/json/doc.h"
#include "model/quantity.h"

#define DIGITS "0123456789"

enum plain_type {
    PLAIN_TEXT,
    PLAIN_BOOLEAN,
    PLAIN_NUMBER,
    PLAIN_PERCENTAGE,
    PLAIN_DURATION,
    PLAIN_QUANTITY,
    PLAIN_LEVEL,
};

struct plain {
    enum plain_type type;
    double amount;
};

static bool is_any_of(const char *text, const char *const *words)
{
    for (; *words != NULL; words++) {
        if (strcasecmp(text, *words) == 0) {
            return true;
        }
    }
    return false;
}

/* Go's spelling, with Prometheus's days and weeks; NAN for anything else. */
static double seconds_of(const char *text)
{
    static const struct {
        const char *suffix;
        double seconds;
    } units[] = {{"ms", 1e-3}, {"s", 1}, {"m", 60}, {"h", 3600}, {"d", 86400}, {"w", 604800}};
    double total = 0;

    while (*text != '\0') {
        const char *suffix = text + strspn(text, DIGITS ".");
        size_t unit = 0;

        while (unit < ARRAY_LEN(units) && !text_starts_with(suffix, units[unit].suffix)) {
            unit++;
        }
        if (suffix == text || unit == ARRAY_LEN(units)) {
            return NAN;
        }
        total += strtod(text, NULL) * units[unit].seconds;
        text = suffix + strlen(units[unit].suffix);
    }
    return total;
}

static double amount_of(const char *text)
{
    AUTO_JSON json_object *value = doc_string_new(text);

    return quantity_amount(value);
}

static struct plain read_word(const char *text)
{
    static const char *const levels[] = {"trace", "debug", "info", "warn", "error", "fatal"};

    if (is_any_of(text, DOC_PATH("true", "yes", "on", "enabled"))) {
        return (struct plain){PLAIN_BOOLEAN, 1};
    }
    if (is_any_of(text, DOC_PATH("false", "no", "off", "disabled"))) {
        return (struct plain){PLAIN_BOOLEAN, 0};
    }
    for (size_t i = 0; i < ARRAY_LEN(levels); i++) {
        if (strcasecmp(strcasecmp(text, "warning") == 0 ? "warn" : text, levels[i]) == 0) {
            return (struct plain){PLAIN_LEVEL, (double)i};
        }
    }
    return (struct plain){PLAIN_TEXT, 0};
}

static struct plain read_plain(const char *text)
{
    const char *digits = text + (text[0] == '-');
    const char *suffix = digits + strspn(digits, DIGITS);

    if (suffix == digits) {
        return read_word(text);
    }
    suffix += *suffix == '.' ? 1 + strspn(suffix + 1, DIGITS) : 0;
    if (*suffix == '\0' || text_equal(suffix, "%")) {
        return (struct plain){*suffix == '%' ? PLAIN_PERCENTAGE : PLAIN_NUMBER, strtod(text, NULL)};
    }
    if (!isnan(seconds_of(text))) {
        return (struct plain){PLAIN_DURATION, seconds_of(text)};
    }
    double thousandths =
        strlen(suffix) <= 2 && !isdigit((unsigned char)suffix[1]) ? amount_of(text) : 0;
    return (struct plain){thousandths != 0 ? PLAIN_QUANTITY : PLAIN_TEXT, thousandths / 1000};
}

bool plain_is_same(const char *a, const char *b)
{
    if (strcasecmp(a, b) == 0) {
        return true;
    }
    struct plain first = read_plain(a);
    struct plain second = first.type != PLAIN_TEXT ? read_plain(b) : first;
    bool are_comparable = first.type == second.type
                              ? first.type != PLAIN_TEXT
                              : (first.type == PLAIN_NUMBER && second.type == PLAIN_QUANTITY) ||
                                    (first.type == PLAIN_QUANTITY && second.type == PLAIN_NUMBER);
    return are_comparable && first.amount == second.amount;
}

/* As seconds are to milliseconds, or a percentage to a share. */
static bool differ_by_a_unit(double a, double b)
{
    static const double factors[] = {60,  100, 1e3,    3600,   6e4,   86400,
                                     1e6, 1e9, 0x1p10, 0x1p20, 0x1p30};

    for (size_t i = 0; i < ARRAY_LEN(factors); i++) {
        if (a * factors[i] == b || b * factors[i] == a) {
            return true;
        }
    }
    return false;
}

bool plain_contradicts(const char *wanted, const char *found)
{
    struct plain ours = read_plain(wanted);
    struct plain theirs = read_plain(found);

    if (found[0] == '\0') {
        return true;
    }
    if (ours.type != theirs.type || plain_is_same(wanted, found)) {
        return false;
    }
    if (ours.type != PLAIN_TEXT) {
        return ours.type != PLAIN_NUMBER || !differ_by_a_unit(ours.amount, theirs.amount);
    }
    /* An operator has words of its own for an enum, and completes or fills in other text. */
    return plain_rarity(wanted) == PLAIN_RARE && plain_rarity(found) == PLAIN_RARE &&
           strpbrk(wanted, "${") == NULL && strpbrk(found, "${") == NULL && found[0] != '/' &&
           strcasestr(found, wanted) == NULL && strcasestr(wanted, found) == NULL;
}

/* A version may have a v before it and a variant after it. A name with more after it is another. */
bool plain_is_within(const char *value, const char *text)
{
    size_t size = strlen(value);
    bool is_numeric = isdigit((unsigned char)value[0]) != 0;

    for (const char *at = size > 0 ? strstr(text, value) : NULL; at != NULL;
         at = strstr(at + size, value)) {
        bool starts =
            at == text || !isalnum((unsigned char)at[-1]) || (is_numeric && at[-1] == 'v');
        bool goes_on = isalnum((unsigned char)at[size]) || at[size] == '_' ||
                       (is_numeric ? at[size] == '.' && isdigit((unsigned char)at[size + 1])
                                   : at[size] == '-');

        if (starts && !goes_on) {
            return true;
        }
    }
    return false;
}

bool plain_is_commonplace(const char *value)
{
    return text_matches_any(DOC_PATH("", "0", "0s", "false", "default", "none", "None", "auto",
                                     "info", "ClusterFirst", "ClusterIP", "Cluster",
                                     "RollingUpdate", "OrderedReady", "TCP", "HTTP",
                                     "default-scheduler"),
                            value);
}

bool plain_is_likely_default(const char *value)
{
    return plain_is_commonplace(value) ||
           is_any_of(value, DOC_PATH("Always", "IfNotPresent", "Info", "ALL", "RuntimeDefault", "1",
                                     "3", "5", "10", "30", "60", "80", "443", "8080", "8443"));
}

enum plain_rarity plain_rarity(const char *value)
{
    struct plain plain = read_plain(value);
    size_t size = strlen(value);
    bool is_one_word = true;

    for (size_t i = 0; i < size; i++) {
        is_one_word = is_one_word && isalpha((unsigned char)value[i]);
    }
    if (plain.type == PLAIN_NUMBER) {
        return size >= 4 && !is_any_of(value, DOC_PATH("1000", "1001", "1024", "8080", "8443"))
                   ? PLAIN_RARE
                   : PLAIN_COMMON;
    }
    if (plain.type != PLAIN_TEXT || size < 5 || plain_is_likely_default(value)) {
        return PLAIN_COMMON;
    }
    return is_one_word ? PLAIN_UNCOMMON : PLAIN_RARE;
}

bool plain_may_be_shown(const char *value)
{
    return read_plain(value).type != PLAIN_TEXT;
}
