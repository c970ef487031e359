/* A tree as a flat list of its plain values. Arguments and the lines of a config file count one by
 * one, so that a setting can be found wherever it stands. */
#pragma once

#include "base/json/doc.h"

/* A longer text is one leaf. */
#define MOST_LINES_IN_A_TEXT 2000

enum leaf_form {
    LEAF_FIELD,    /* a member of a map */
    LEAF_ITEM_KEY, /* the name of a list's item that has nothing else */
    LEAF_VARIABLE, /* the value of an item that is a name and a value */
    LEAF_WORD,     /* a plain item of a list, such as an argument */
    LEAF_LINE,
};

struct leaf {
    enum leaf_form form;
    char *place; /* a JSON pointer to it, or to its list or text. It holds no value. */
    char *name;  /* of the field, variable, flag or config key; "" if it has none */
    char *value;
    char *text; /* the same, but of a word or a line all of it */
};

/* Start from {0}. */
struct leaves {
    struct leaf *items;
    size_t count;
};

#define AUTO_LEAVES AUTO(leaves_done)
void leaves_done(struct leaves *leaves);

/* Adds those of a value, which stands at that place and under that key. */
void leaves_add(struct leaves *leaves, const json_object *value, const char *place,
                const char *key);

/* Whether its name says that it is a password, of which not even a digest is kept. */
bool leaf_is_secret(const struct leaf *leaf);

/* The member by which an item of a list is known, or NULL. */
const char *leaves_item_key(const json_object *item);

/* The pointer to an item: by that member, as in /containers/name=web, or else by its index. */
char *leaves_item_place_new(const char *list_place, const json_object *item, size_t index);
