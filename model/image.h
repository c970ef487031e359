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

/* Whether the last parts of their repositories agree, as those of an image and its mirror do. */
bool image_has_same_name(const char *a, const char *b);

/* Whether a webhook may have made `found` of `wanted`, by naming a mirror or pinning a digest. */
bool image_is_copy_of(const char *found, const char *wanted);

/* Whether an operator may have made `found` of what its owner gives: with a mirror, a version, a
 * variant such as "-ubi", or a digest; but not another build, such as "-rc.1". `given` may lack
 * its tag, or be only ":tag". */
bool image_derives_from(const char *found, const char *given);
