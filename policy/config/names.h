/* A list of name patterns: * matches any run of characters, and a leading ! excludes. */
#pragma once

#include "base/error.h"

struct names {
    char **patterns;
    size_t count;
    bool given; /* by a config file, even if empty */
};

/* An exclusion wins wherever it stands. A list of only exclusions matches everything else, and an
 * empty list matches nothing. */
bool names_match(const struct names *names, const char *name);

/* The first pattern that is a plain name, or NULL. */
const char *names_first_literal(const struct names *names);

/* Each plain name must be a known one. `known` ends in NULL, and `what` is such as "profile". */
bool names_check_spelling(const struct names *names, const char *const *known, const char *what,
                          struct error *err);

void names_add(struct names *names, const char *pattern);
void names_done(struct names *names);
