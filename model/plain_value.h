/* What a setting's text means, wherever it is written: in a field, a flag or a config file. */
#pragma once

#include <stdbool.h>

/* Whether they say the same, as "10m" and "600s" do, or "yes" and "true". */
bool plain_is_same(const char *a, const char *b);

/* Whether `found` cannot be the operator's way of writing `wanted`. */
bool plain_contradicts(const char *wanted, const char *found);

/* Whether the value stands in the text as a whole, as 8080 does in "localhost:8080". */
bool plain_is_within(const char *value, const char *text);

/* Whether it is what Go or Kubernetes gives a field that nobody set. */
bool plain_is_commonplace(const char *value);

/* Or what operators often give one. */
bool plain_is_likely_default(const char *value);

enum plain_rarity {
    PLAIN_COMMON,
    PLAIN_UNCOMMON, /* another setting is unlikely to have the same by chance */
    PLAIN_RARE,     /* so is a longer text to hold it */
};

enum plain_rarity plain_rarity(const char *value);

/* A number, a boolean, a quantity, a duration or a log level. Other text may be a password. */
bool plain_may_be_shown(const char *value);
