/* Allocation that ends the process when memory runs out, and locals that free themselves. */
#pragma once

#include <stddef.h>

#define PRINTF_LIKE(format_index, first) __attribute__((format(printf, format_index, first)))
#define ARRAY_LEN(array) (sizeof(array) / sizeof((array)[0]))

/* `name` points to each of them in turn. With a count of 0, `items` may be NULL. */
#define ARRAY_EACH(name, items, count)                                                            \
    for (const __typeof__(*(items)) *(name) = (items); (count) > 0 && (name) < (items) + (count); \
         (name)++)
#define KIB ((size_t)1024)
#define MIB (KIB * KIB)

#define AUTO(cleanup_function) __attribute__((cleanup(cleanup_function)))
#define AUTO_FREE AUTO(memory_cleanup)

/* Defines NAME_cleanup for a pointer that NAME_free releases. */
#define DEFINE_CLEANUP(name)                                                         \
    __attribute__((unused)) static inline void name##_cleanup(struct name **pointer) \
    {                                                                                \
        name##_free(*pointer);                                                       \
    }

/* Moves a pointer out of an AUTO local. */
#define STEAL(pointer)                           \
    __extension__({                              \
        __typeof__(pointer) stolen_ = (pointer); \
        (pointer) = NULL;                        \
        stolen_;                                 \
    })

/* Returns its argument, and exits with 2 on NULL. For allocations that libraries make. */
void *memory_check(void *allocation) __attribute__((returns_nonnull));

/* Zeroed. */
void *memory_new(size_t size) __attribute__((returns_nonnull));
void *memory_resize(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* Makes room for one more element in an array that only this function has ever grown. */
void *memory_grow(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

void memory_cleanup(void *pointer_to_pointer);
