/* An owner's spec, taken apart into the things that it asks for. */
#pragma once

#include "model/known_settings.h"
#include "model/leaves.h"
#include "policy/links/owner_fields.h"

#define MOST_WISHES 5000

/* A key or a named item on the way to a wish. Its words say which child the wish is for. */
struct section {
    const struct section *outer;
    char *pointer;
    char *name; /* "" for the spec, for a list's key, and for an item that has none */
    const json_object *value;
    const json_object *siblings;
    bool is_item;
    bool is_off; /* it, or one around it */
};

struct wish {
    const struct section *section; /* the innermost is what its key has before the setting's name */
    const char *pointer;
    const char *key;
    /* It has at most one of these two. With neither it is a value of the operator's own. */
    const struct known_setting *setting;
    const struct owner_field *pod_field;
    struct leaves leaves; /* their places go on from the pointer */
};

/* Borrows from the owner. */
struct wishes {
    struct wish *items;
    size_t count;
    struct section **sections;
    size_t section_count;
    struct owner_fields pod_fields;
    bool is_partial; /* it has more, or deeper ones, than the limits allow */
};

struct wishes wishes_of(const json_object *owner);
void wishes_done(struct wishes *wishes);

bool section_is_about_a_job(const struct section *section);
