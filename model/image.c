#include "model/image.h"

#include <stdio.h>
#include <string.h>

#include "base/text.h"

struct image image_parse(const char *reference)
{
    AUTO_FREE char *copy = text_copy(text_or(reference, ""));
    char *digest = copy;
    char *name = strsep(&digest, "@");
    char *tag = strrchr(name, ':');
    struct image image;

    /* A colon before the last slash belongs to a port. */
    if (tag != NULL && strchr(tag, '/') == NULL) {
        *tag++ = '\0';
    } else {
        tag = NULL;
    }
    snprintf(image.repository, sizeof image.repository, "%s", name);
    snprintf(image.tag, sizeof image.tag, "%s", text_or(tag, digest == NULL ? "latest" : ""));
    snprintf(image.digest, sizeof image.digest, "%s", text_or(digest, ""));
    return image;
}

enum image_relation image_relate(const char *found, const char *wanted)
{
    struct image a = image_parse(found);
    struct image b = image_parse(wanted);

    if (a.repository[0] == '\0' || !text_equal(a.repository, b.repository)) {
        return IMAGE_UNRELATED;
    }
    if (a.digest[0] != '\0' && b.digest[0] != '\0') {
        return text_equal(a.digest, b.digest) ? IMAGE_SAME : IMAGE_OTHER_VERSION;
    }
    if (a.tag[0] == '\0') {
        return IMAGE_UNDECIDED;
    }
    return text_equal(a.tag, b.tag) ? IMAGE_SAME : IMAGE_OTHER_VERSION;
}
