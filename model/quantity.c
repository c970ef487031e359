#include "model/quantity.h"

#include <math.h>
#include <stdlib.h>

/* In thousandths, rounded up as Kubernetes does; NAN if it is no quantity. */
static long double millis(const json_object *value)
{
    static const struct {
        const char *suffix;
        long double scale;
    } units[] = {{"n", 1e-9L},    {"u", 1e-6L},    {"m", 1e-3L},    {"", 1},
                 {"k", 1e3L},     {"M", 1e6L},     {"G", 1e9L},     {"T", 1e12L},
                 {"P", 1e15L},    {"E", 1e18L},    {"Ki", 0x1p10L}, {"Mi", 0x1p20L},
                 {"Gi", 0x1p30L}, {"Ti", 0x1p40L}, {"Pi", 0x1p50L}, {"Ei", 0x1p60L}};
    const char *text = text_or(doc_string(value), doc_print(value));
    char *suffix = NULL;
    long double number = strtold(text, &suffix);

    for (size_t i = 0; i < ARRAY_LEN(units) && suffix != text; i++) {
        if (text_equal(suffix, units[i].suffix)) {
            /* The factor keeps 0.1 from being rounded up to 101m by its binary error. */
            return ceill(number * units[i].scale * 1000 * (1 - 1e-15L));
        }
    }
    return NAN;
}

bool quantity_equal(const json_object *a, const json_object *b)
{
    return doc_equal(a, b) || millis(a) == millis(b);
}

bool quantity_exceeds(const json_object *a, const json_object *b)
{
    return millis(a) > millis(b);
}

double quantity_amount(const json_object *value)
{
    long double amount = value != NULL ? millis(value) : 0;

    return isnan(amount) ? 0 : (double)amount;
}

struct amounts quantity_amounts(const json_object *list)
{
    return (struct amounts){quantity_amount(doc_at(list, "cpu")),
                            quantity_amount(doc_at(list, "memory"))};
}
