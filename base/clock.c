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
#ifndef __APPLE__
    pthread_condattr_setclock(&attributes, CLOCK_MONOTONIC);
#endif
    pthread_cond_init(condition, &attributes);
    pthread_condattr_destroy(&attributes);
}

struct timespec clock_timespec(int64_t deadline_ms)
{
    return (struct timespec){.tv_sec = deadline_ms / 1000, .tv_nsec = deadline_ms % 1000 * 1000000};
}

bool clock_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ms)
{
#ifdef __APPLE__
    /* Its conditions know only the wall clock, which can jump. */
    int64_t left_ms = deadline_ms - clock_now_ms();
    struct timespec left = clock_timespec(left_ms > 0 ? left_ms : 0);

    return pthread_cond_timedwait_relative_np(condition, lock, &left) == 0;
#else
    struct timespec deadline = clock_timespec(deadline_ms);

    return pthread_cond_timedwait(condition, lock, &deadline) == 0;
#endif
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

/* Z, or an offset such as +02:00. The %z of strptime is not the same everywhere. */
static bool parse_zone(const char *text, time_t *out_seconds)
{
    struct tm offset = {0};

    *out_seconds = 0;
    if (text[0] != '+' && text[0] != '-') {
        return text_equal(text, "Z");
    }
    for (const char *const *form = (const char *const[]){"%H:%M", "%H%M", "%H", NULL};
         *form != NULL; form++) {
        const char *rest = strptime(text + 1, *form, &offset);

        if (rest != NULL && *rest == '\0') {
            *out_seconds =
                (time_t)(text[0] == '-' ? -60 : 60) * (offset.tm_hour * 60 + offset.tm_min);
            return true;
        }
    }
    return false;
}

bool clock_parse(const char *text, time_t *out)
{
    struct tm parts = {0};
    time_t zone_seconds = 0;
    const char *rest = strptime(text_or(text, ""), "%Y-%m-%dT%H:%M:%S", &parts);

    if (rest != NULL && *rest == '.') {
        rest += 1 + strspn(rest + 1, "0123456789");
    }
    if (rest == NULL || !parse_zone(rest, &zone_seconds)) {
        return false;
    }
    *out = timegm(&parts) - zone_seconds;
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
