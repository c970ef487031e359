#include "model/image.h"

#include <ctype.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

#include "base/text.h"

enum {
    SHORTEST_COMMIT = 7
};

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

static enum image_relation relate_versions(const struct image *a, const struct image *b)
{
    if (a->digest[0] != '\0' && b->digest[0] != '\0') {
        return text_equal(a->digest, b->digest) ? IMAGE_SAME : IMAGE_OTHER_VERSION;
    }
    if (a->tag[0] == '\0') {
        return IMAGE_UNDECIDED;
    }
    return text_equal(a->tag, b->tag) ? IMAGE_SAME : IMAGE_OTHER_VERSION;
}

enum image_relation image_relate(const char *found, const char *wanted)
{
    struct image a = image_parse(found);
    struct image b = image_parse(wanted);

    return a.repository[0] != '\0' && text_equal(a.repository, b.repository)
               ? relate_versions(&a, &b)
               : IMAGE_UNRELATED;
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

bool image_is_copy_of(const char *found, const char *wanted)
{
    struct image a = image_parse(found);
    struct image b = image_parse(wanted);

    return image_has_same_name(found, wanted) && relate_versions(&a, &b) != IMAGE_OTHER_VERSION;
}

/* Whether a word of a tag, such as "rc1" or "g3f2a9c1", tells one build from another. */
static bool names_build(const char *word)
{
    static const char *const stages[] = {
        "alpha", "beta",     "rc",       "cr",        "pre",          "preview", "prerelease",
        "dev",   "devel",    "snapshot", "nightly",   "canary",       "next",    "edge",
        "test",  "unstable", "ea",       "milestone", "experimental", "hotfix",  "patch",
        "rev",   "build",    "git",      "sha",       "dirty",        "main",    "master",
    };
    size_t letters = strcspn(word, "0123456789");
    const char *commit = word + (word[0] == 'g');

    for (size_t i = 0; i < ARRAY_LEN(stages); i++) {
        if (strlen(stages[i]) == letters && strncasecmp(word, stages[i], letters) == 0) {
            return true;
        }
    }
    return strlen(commit) >= SHORTEST_COMMIT && commit[strspn(commit, "0123456789abcdef")] == '\0';
}

/* Whether what follows a version is a variant of it, as "ubi9" and "debian-12" are. A number or a
 * lone letter straight after the version, as in "1" and "r2", goes on counting it. */
static bool is_variant(const char *suffix)
{
    AUTO_FREE char *words = text_copy(suffix);

    for (char *rest = words; rest != NULL;) {
        if (names_build(strsep(&rest, "-_."))) {
            return false;
        }
    }
    return isalpha((unsigned char)suffix[0]) &&
           (isalpha((unsigned char)suffix[1]) || text_starts_with(suffix, "s390") ||
            text_starts_with(suffix, "x86"));
}

static bool has_tag(const char *found, const char *given)
{
    found += found[0] == 'v';
    given += given[0] == 'v';
    if (!text_starts_with(found, given)) {
        return false;
    }
    const char *rest = found + strlen(given);
    return rest[0] == '\0' || (strchr("-_", rest[0]) != NULL && is_variant(rest + 1));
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
