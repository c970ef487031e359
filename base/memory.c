#include "base/memory.h"

#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void *memory_check(void *allocation)
{
    if (allocation == NULL) {
        fputs("holdfast: out of memory\n", stderr);
        /* The status of any other error. Other threads may still run, so nothing is torn down. */
        _exit(2);
    }
    return allocation;
}

void *memory_new(size_t size)
{
    return memory_check(calloc(1, size > 0 ? size : 1));
}

void *memory_resize(void *array, size_t count, size_t size)
{
    size_t bytes = 0;
    bool overflows = __builtin_mul_overflow(count > 0 ? count : 1, size, &bytes);

    return memory_check(overflows ? NULL : realloc(array, bytes));
}

void *memory_grow(void *array, size_t count, size_t size)
{
    /* The capacity is the next power of two, so it need not be stored. */
    bool full = (count & (count - 1)) == 0;

    return full ? memory_resize(array, count * 2, size) : array;
}

void memory_cleanup(void *pointer_to_pointer)
{
    free(*(void **)pointer_to_pointer);
}
