/* Fills a struct from a YAML map, as a table of settings describes it. Errors give the line, the
 * key and the cause, and for an unknown key the nearest known one. */
#pragma once

#include "base/json/doc.h"
#include "policy/config/names.h"

struct labels {
    struct names keys;
    struct names values;
};

/* Whether it has all of them. Their values are patterns. */
bool labels_select(const struct labels *labels, const json_object *object);

/* Each with the C type that it fills. An absent or null key leaves the field as it was. */
enum setting_type {
    SETTING_STRING,   /* char * */
    SETTING_BOOL,     /* bool */
    SETTING_CHOICE,   /* an enum: the index in `choices` */
    SETTING_DURATION, /* int64_t: milliseconds */
    SETTING_NAMES,    /* struct names */
    SETTING_LABELS,   /* struct labels */
    SETTING_GROUP,    /* a nested map of `members`, whose offsets count from this one's */
    SETTING_CUSTOM,   /* whatever `read` does; its owner frees it */
    SETTING_CALLER,   /* a known key that the caller reads itself */
};

/* A table ends in {0}. */
struct setting {
    const char *key;
    enum setting_type type;
    size_t offset;
    const struct setting *members;
    const char *const *choices;
    bool (*read)(const json_object *value, void *field, struct error *err);
    /* For a string, each name, or each label's value; or NULL. */
    bool (*check_name)(const char *name, struct error *err);
};

/* Reads the map at `pointer` in `root`. */
bool setting_read(const json_object *root, const char *pointer, const struct setting *table,
                  void *target, struct error *err);
void setting_done(const struct setting *table, void *target);

/* Reads each item of the list under `key` in the map at `parent`. `items` is such as "links". */
bool setting_read_list(const json_object *root, const char *parent, const char *key,
                       const char *items,
                       bool (*read)(const json_object *root, const char *pointer, void *target,
                                    struct error *err),
                       void *target, struct error *err);

/* A check_name for JSON pointers. */
bool setting_check_pointer(const char *name, struct error *err);

/* Reads a SETTING_CHOICE. */
bool setting_choose(const json_object *value, const char *const *choices, int *out,
                    struct error *err);

/* Copies one field that is no group, without what it points to. */
void setting_lend(const struct setting *setting, const void *from, void *to);

/* Adds the line and the key to an error about the value at `pointer`. Always false. */
bool setting_blame(const json_object *root, const char *pointer, struct error *err);
