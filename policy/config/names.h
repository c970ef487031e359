/* A list of name patterns: * matches any run of characters, and a leading ! excludes. */
#pragma once

#include "base/error.h"

/* In a link's names, it stands for the owner's. */
#define OWNER_PLACEHOLDER "{owner}"

struct names {
    char **patterns;
    size_t count;
    struct name_index *index;
    bool given; /* by a config file, even if empty */
};

/* An exclusion wins wherever it stands. A list of only exclusions matches everything else, and an
 * empty list matches nothing. */
bool names_match(const struct names *names, const char *name);

/* The same, with the owner's name in place of the placeholder. */
bool names_match_under(const struct names *names, const char *name, const char *owner_name);
char *names_filled_new(const char *pattern, const char *owner_name);

/* False for what a list would not take for a name. No object in a cluster has such a name. */
bool names_can_list(const char *name);

/* The first pattern that is a plain name, or NULL. */
const char *names_first_literal(const struct names *names);

/* Each plain name must be a known one. `known` ends in NULL, and `what` is such as "profile". */
bool names_check_spelling(const struct names *names, const char *const *known, const char *what,
                          struct error *err);

void names_add(struct names *names, const char *pattern);
void names_done(struct names *names);
