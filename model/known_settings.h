/* The settings of Kubernetes' own that an owner may embed, beside those of model/pod_field.h. Each
 * is one row: how it is known in an owner, and where it stands in a child. */
#pragma once

#include "base/json/doc.h"
#include "model/kind.h"

/* Starts a place that is in each container, as TEMPLATE_PATH does one in a pod template. */
#define CONTAINER_PATH "$"

enum known_type {
    IS_NAME = 1 << 0, /* a string that names something, and so is no password */
    IS_TRUTH = 1 << 1,
    IS_NUMBER = 1 << 2,
    IS_QUANTITY = 1 << 3, /* with a unit */
    IS_STRINGS = 1 << 4,
    IS_STRING_MAP = 1 << 5,
    IS_MAP = 1 << 6,
    IS_NAMED_ITEMS = 1 << 7,
};

/* The lists end in NULL. */
struct known_setting {
    const char *const *spellings; /* an owner's key ends in one of these */
    unsigned types;
    bool needs_own_word;
    const char *const *places;        /* a * stands for any item; findings name the first */
    const char *kind;                 /* of the child, if the places do not tell */
    const char *const *members;       /* of it or its items; any others are the operator's own */
    const char *const *values;        /* all that a string may be */
    const char *const *own_words;     /* those on the way to it that name no child */
    const char *const *foreign_words; /* with one of these on the way, it is something else */
};

/* Ends in {0}. Of those that fit a key and its value, the first counts. */
extern const struct known_setting known_settings[];

#define KNOWN_REPLICAS (&known_settings[0])
#define KNOWN_VOLUME_SIZE (&known_settings[1])
#define KNOWN_VARIABLES (&known_settings[2])

/* The value as a child would have it, or NULL if it is not of this setting's type. */
json_object *known_setting_read_new(const struct known_setting *setting, const json_object *value);

/* Whether a child of that kind can have it. */
bool known_setting_fits(const struct known_setting *setting, const struct kind *kind);
