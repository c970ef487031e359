/* The kinds of object that rules judge. Code asks for a trait, never for a kind by its name. */
#pragma once

#include "model/key.h"

#define MOST_KINDS 12

/* Paths may start with one of these, which kind_path spells out. The second leads to what an entry
 * of managedFields holds of the template. */
#define TEMPLATE_PATH "@"
#define HELD_TEMPLATE_PATH "#"
#define POD_SPEC_PATH TEMPLATE_PATH "/spec"

enum kind_trait {
    KIND_WORKLOAD = 1 << 0, /* has a pod template */
    KIND_PER_NODE = 1 << 1, /* a workload with one pod on each node that it selects */
    KIND_RBAC = 1 << 2,
    KIND_OWNER = 1 << 3, /* a custom resource */

    /* Each of child_kinds has the first of these. */
    KIND_CHILD = 1 << 4,
    KIND_POD = 1 << 5,
    KIND_CLAIM = 1 << 6,
    KIND_AUTOSCALER = 1 << 7,
    KIND_ON_REQUEST = 1 << 8, /* operators make none unless its owner asks */
};

/* How a kind of workload rolls, as JSON pointers. model/workload.h reads them. */
struct rollout_fields {
    const char *wanted_pods;
    const char *updated_pods;
    const char *available_pods;
    const char *all_pods;  /* NULL where old pods never run beside all the wanted new ones */
    const char *partition; /* how many pods a rollout leaves as they are */
    const char *revision;  /* changes with each rollout */
    bool revision_lags;    /* its controller writes that some time after the template changes */
    const char *hold;      /* while this field has `hold_value`, a new template rolls nothing */
    const char *hold_value;
    const char *hold_reason;
};

struct kind {
    const char *group;
    const char *version;
    const char *name;
    unsigned traits;
    bool namespaced;
    bool is_optional; /* a link covers it only by name, and who may not list it does without */
    bool profiles_must_name;        /* without profile_key a profile covers none, and not all */
    const char *const *template;    /* the keys that lead to its pod template, and then NULL */
    const char *profile_key;        /* under which a profile names workloads of this kind */
    const char *const *short_names; /* by which an owner may speak of it */
    struct rollout_fields rollout;  /* all zero for a kind whose running pods never roll */
};

/* Ends in {0}. */
extern const struct kind kinds[];

/* The kinds that are read only as an owner's children, and judged with it. Ends in {0}. */
extern const struct kind child_kinds[];

/* Stands for any kind with the trait KIND_OWNER. It is not among the others. */
extern const struct kind owner_kind;

/* NULL for a kind that no rule judges. */
const struct kind *kind_find(const char *group, const char *name);
const struct kind *kind_of(const json_object *object);

/* One of child_kinds, or a kind of workload; or NULL. */
const struct kind *kind_of_child(const json_object *object);
const struct kind *kind_of_child_named(const char *name);

/* Of one object, or with a NULL name of a collection. */
struct object_key kind_key(const struct kind *kind, const char *namespace, const char *name);

/* The object's apiVersion, kind and name, and nothing else. */
json_object *kind_object_new(const struct kind *kind, const char *namespace, const char *name);

/* These lend a workload's pod template and pod spec, or NULL. */
json_object *kind_template(const struct kind *kind, const json_object *workload);
json_object *kind_pod(const struct kind *kind, const json_object *workload);

struct kind_path {
    char text[200];
};

/* For a path that is the program's own, and so is short. Empty if the kind has no template. */
struct kind_path kind_path(const struct kind *kind, const char *path);

bool kind_is(const struct kind *kind, enum kind_trait trait);

/* Whether its pods keep running until a rollout replaces them. */
bool kind_rolls(const struct kind *kind);

/* Below MOST_KINDS. */
size_t kind_index(const struct kind *kind);
