/* What a fallible function fills in. A fixed buffer: there is nothing to free. */
#pragma once

#include <stdbool.h>

#include "base/memory.h"

struct error {
    char message[1024];
};

void error_write(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);
void error_prefix(struct error *err, const char *format, ...) PRINTF_LIKE(2, 3);

/* Both are always false. Macros, so that the compiler and the analyzer can see that. */
#define error_set(err, ...)            \
    __extension__({                    \
        error_write(err, __VA_ARGS__); \
        false;                         \
    })
#define error_wrap(err, ...)            \
    __extension__({                     \
        error_prefix(err, __VA_ARGS__); \
        false;                          \
    })
