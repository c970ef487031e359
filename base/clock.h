/* Time. Deadlines are values of clock_now_ms(); dates are seconds since 1970. */
#pragma once

#include <pthread.h>
#include <stdbool.h>
#include <stdint.h>
#include <time.h>

#include "base/error.h"

struct timestamp {
    char text[32];
};

/* Monotonic. */
int64_t clock_now_us(void);

static inline int64_t clock_earlier(int64_t a, int64_t b)
{
    return a < b ? a : b;
}
int64_t clock_now_ms(void);

/* A condition for waits with a deadline. A wait is false once that has passed. */
void clock_condition_init(pthread_cond_t *condition);
bool clock_condition_wait(pthread_cond_t *condition, pthread_mutex_t *lock, int64_t deadline_ms);

struct timespec clock_timespec(int64_t deadline_ms);

/* RFC 3339. Parsing accepts fractions of a second and zone offsets; NULL does not parse. */
struct timestamp clock_format(time_t date);
bool clock_parse(const char *text, time_t *out);

/* A duration with units, such as 500ms, 10s, 1h30m or 90d. */
bool clock_parse_duration(const char *text, int64_t *out_ms, struct error *err);
