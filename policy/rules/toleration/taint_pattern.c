#include "policy/rules/toleration/taint_pattern.h"

#include <string.h>

#define LOWER "abcdefghijklmnopqrstuvwxyz0123456789*"
#define UPPER "ABCDEFGHIJKLMNOPQRSTUVWXYZ"

enum {
    LONGEST_PREFIX = 253,
    LONGEST_NAME = 63,
};

/* Whether it is made of the allowed characters, with no punctuation at either end. */
static bool is_word(const char *text, size_t length, const char *allowed)
{
    return length > 0 && strspn(text, allowed) >= length && strchr("-_.", text[0]) == NULL &&
           strchr("-_.", text[length - 1]) == NULL;
}

/* A DNS subdomain that ends at a slash. */
static bool is_prefix(const char *text)
{
    size_t length = strcspn(text, "./");

    while (is_word(text, length, LOWER "-")) {
        if (text[length] != '.') {
            return true;
        }
        text += length + 1;
        length = strcspn(text, "./");
    }
    return false;
}

bool taint_pattern_check(const char *pattern, struct error *err)
{
    const char *key = pattern + (pattern[0] == '!');
    const char *slash = strchr(key, '/');
    const char *name = slash != NULL ? slash + 1 : key;

    if ((slash == NULL || (slash - key <= LONGEST_PREFIX && is_prefix(key))) &&
        strlen(name) <= LONGEST_NAME && is_word(name, strlen(name), LOWER UPPER "-_.")) {
        return true;
    }
    return error_set(err,
                     "\"%.100s\" is not a taint key such as pci or nvidia.com/gpu; give the key "
                     "alone, with no value or effect",
                     pattern);
}
