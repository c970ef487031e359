/* Container image references: [host[:port]/]path[:tag][@digest]. */
#pragma once

#include <stdbool.h>

struct image {
    char repository[256];
    char tag[129];
    char digest[160];
};

enum image_relation {
    IMAGE_UNRELATED,
    IMAGE_SAME,
    IMAGE_OTHER_VERSION,
    IMAGE_UNDECIDED, /* pinned to a digest, which may or may not be the wanted tag's */
};

struct image image_parse(const char *reference);
enum image_relation image_relate(const char *found, const char *wanted);
