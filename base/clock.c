#include "base/clock.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

#include "base/text.h"

#define DAY_MS INT64_C(86400000)
#define LONGEST_MS (36500 * DAY_MS)

int64_t clock_now_us(void)
{
    struct timespec now;

    clock_gettime(CLOCK_MONOTONIC, &now);
    return (int64_t)now.tv_sec * 1000000 + now.tv_nsec / 1000;
}

int64_t clock_now_ms(void)
{
    return clock_now_us() / 1000;
}

void clock_condition_init(pthread_cond_t *condition)
{
    pthread_condattr_t attributes;

    pthread_condattr_init(&attributes);
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

struct timespec clock_timespec(int64_t deadline_ms)
{
    return (struct timespec){.tv_sec = deadline_ms / 1000, .tv_nsec = deadline_ms % 1000 * 1000000};
}

struct timestamp clock_format(time_t date)
{
    struct timestamp stamp = {""};
    struct tm parts;

    if (gmtime_r(&date, &parts) != NULL) {
        strftime(stamp.text, sizeof stamp.text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    }
    return stamp;
}

bool clock_parse(const char *text, time_t *out)
{
    struct tm parts = {0};
    struct tm zone = {0};
    const char *rest = strptime(text_or(text, ""), "%Y-%m-%dT%H:%M:%S", &parts);

    if (rest != NULL && *rest == '.') {
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    rest = rest != NULL ? strptime(rest, "%z", &zone) : NULL;
    if (rest == NULL || *rest != '\0') {
        return false;
    }
    *out = timegm(&parts) - zone.tm_gmtoff;
    return true;
}

static int64_t take_unit_ms(const char **at)
{
    static const struct {
        const char *name;
        int64_t ms;
    } units[] = {{"ms", 1}, {"s", 1000}, {"m", 60000}, {"h", 3600000}, {"d", DAY_MS}};

    for (size_t i = 0; i < ARRAY_LEN(units); i++) {
        if (text_starts_with(*at, units[i].name)) {
            *at += strlen(units[i].name);
            return units[i].ms;
        }
    }
    return 0;
}

bool clock_parse_duration(const char *text, int64_t *out_ms, struct error *err)
{
    const char *at = text;
    int64_t total_ms = 0;

    do {
        char *end = NULL;
        bool has_digits = isdigit((unsigned char)*at);
        long long count = strtoll(at, &end, 10);

        at = end;
        int64_t unit_ms = take_unit_ms(&at);
        if (!has_digits || unit_ms == 0) {
            return error_set(err, "\"%s\" is not a duration such as 500ms, 10s, 1h30m or 90d",
                             text);
        }
        if (count > (LONGEST_MS - total_ms) / unit_ms) {
            return error_set(err, "\"%s\" is longer than the limit of 100 years", text);
        }
        total_ms += count * unit_ms;
    } while (*at != '\0');
    *out_ms = total_ms;
    return true;
}
