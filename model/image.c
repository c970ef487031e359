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

static const char *last_part(const char *repository)
{
    const char *slash = strrchr(repository, '/');

    return slash != NULL ? slash + 1 : repository;
}

bool image_has_same_name(const char *a, const char *b)
{
    struct image left = image_parse(a);
    struct image right = image_parse(b);

    return text_equal(last_part(left.repository), last_part(right.repository));
}

static bool has_tag(const char *found, const char *given)
{
    found += found[0] == 'v';
    given += given[0] == 'v';
    return text_starts_with(found, given) && strchr("-_", found[strlen(given)]) != NULL;
}

bool image_derives_from(const char *found, const char *given)
{
    if (text_is_empty(found) || text_is_empty(given)) {
        return text_is_empty(given);
    }
    const char *inside = strstr(found, given);
    if (inside != NULL && strchr(":@/", inside[strlen(given)]) != NULL) {
        return true;
    }
    struct image ours = image_parse(found);
    struct image theirs = image_parse(given);
    if (theirs.repository[0] != '\0' && !image_has_same_name(found, given)) {
        return false;
    }
    if (ours.digest[0] != '\0' && theirs.digest[0] != '\0') {
        return text_equal(ours.digest, theirs.digest);
    }
    return strchr(last_part(given), ':') == NULL || ours.tag[0] == '\0' ||
           (theirs.tag[0] != '\0' && has_tag(ours.tag, theirs.tag));
}
