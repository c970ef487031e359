/* A profile's word that a field of an owner decides a field of its workloads. */
#pragma once

#include "base/table.h"
#include "base/words.h"
#include "model/kind.h"
#include "model/pod_field.h"
#include "policy/config/setting.h"

struct link {
    char *from;
    const struct pod_field *to; /* NULL if it is to a place */
    char *place;                /* a pointer in a child, for the rule `settings`; or NULL */
    struct names kinds;         /* each of these three means all, unless it is given */
    struct names names;
    struct names containers;
    bool exact;     /* the workload may have no more than the owner gives */
    bool tentative; /* it is only a learned link, and only for the owners in `seen` */
    /* By "namespace/name" of an owner, the value that it once had, as JSON text. */
    struct table seen;
    /* It stands for one of the profile's keys nodeSelector, tolerations and fields. Those hold for
     * the workloads that the profile covers, and that the owner owns directly. */
    bool is_shorthand;
};

/* Reads the link at `pointer` in a config file. Call link_done whatever this returns. */
bool link_read(const json_object *root, const char *pointer, struct link *out, struct error *err);
void link_done(struct link *link);

bool link_names_kind(const struct link *link, const struct kind *kind);

/* The owner's name may be "*". */
bool link_names_workload(const struct link *link, const struct kind *kind, const char *name,
                         const char *owner_name);
bool link_names_child(const struct link *link, const char *name, const char *owner_name);
bool link_names_container(const struct link *link, const char *name);

/* The workload's name, with the placeholder where the owner's stands in it as whole words. */
char *link_name_pattern_new(const char *name, const char *owner_name);

bool link_name_has_owners(const char *name, const char *owner_name);

/* The words of a child's name, without its owner's. */
struct words link_name_words(const char *name, const char *owner_name);

/* The value that the owner once had, or NULL. */
json_object *link_seen_new(const struct link *link, const json_object *owner);

/* The key of an owner in `seen`. */
char *link_owner_key_new(const json_object *owner);
