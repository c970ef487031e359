/* The fields of an owner that look like a pod's, by their names and shapes. */
#pragma once

#include "model/pod_field.h"
#include "policy/links/vocabulary.h"

#define MOST_OWNER_FIELDS 256
#define DEEPEST_OWNER_FIELD 32

/* A step on the way to a field that says what it is for: "speaker" in /spec/speaker/tolerations or
 * in /spec/speakerTolerations. */
struct qualifier {
    struct words words;
    word_set telling;            /* all but filler */
    word_set required;           /* those of them that do not repeat the owner's kind */
    bool may_name_a_node;        /* it is an item of a list of "nodes" */
    const char *container;       /* set if it is a container's exact name */
    const json_object *siblings; /* the map or list that the step leads into one of */
};

struct owner_field {
    char *pointer;
    const struct pod_field *field;
    json_object *value;           /* from pod_field_read; NULL for one that is there and empty */
    bool is_off;                  /* its part is switched off, or is one of several with no name */
    bool is_for_a_job;            /* its part runs on a schedule, or is in a list of jobs */
    bool is_in_configuration;     /* under a key such as "config" */
    bool is_entry;                /* of a map with a value for each component */
    unsigned kinds;               /* from vocabulary_kinds */
    struct qualifier *qualifiers; /* the outermost first */
    size_t qualifier_count;
};

/* Borrows from the owner. */
struct owner_fields {
    struct owner_field *items;
    size_t count;
    bool is_partial; /* it has more, or deeper ones, than the limits allow */
};

struct owner_fields owner_fields_of(const json_object *owner);
void owner_fields_done(struct owner_fields *fields);

/* Whether one of that type says all that the part does. */
bool owner_fields_contain(const struct owner_fields *fields, const struct pod_field *type,
                          const json_object *part);

/* Whether the owner's spec picks a template of that name, as in {podTemplate: cold}. */
bool owner_fields_refer_to(const json_object *owner, const char *name);

/* The value at a pointer, as pod_field_read gives it. */
bool owner_fields_read(const json_object *owner, const char *pointer, const struct pod_field *field,
                       json_object **out);
