/* Characters that look like a space, or like nothing, and are text to YAML. They come with what is
 * copied from a web page or a chat, and turn indentation into part of a key. */
#pragma once

#include "base/text.h"

/* The bytes of such a character at `at`, or 0. */
size_t odd_space_size(const char *at);

/* The first of them, or NULL. */
const char *odd_space_find(const char *at);

/* Where an unquoted scalar stands. */
enum odd_space_place {
    PLACE_KEY,
    PLACE_AFTER_KEY, /* a value on the line of its key */
    PLACE_ITEM,      /* of a list with dashes */
    PLACE_APART,     /* a value on a line of its own, or between brackets */
};

/* These two find one that was meant as a space, or return NULL. In text it may well be wanted. */
const char *odd_space_in_scalar(const char *scalar, enum odd_space_place place);
const char *odd_space_in_line(const char *line);

/* Of one that was found. */
const char *odd_space_name(const char *found);
