/* The kinds of object that rules judge. Code asks for a trait, never for a kind by its name. */
#pragma once

#include "model/key.h"

#define MOST_KINDS 12

enum kind_trait {
    KIND_WORKLOAD = 1 << 0, /* has a pod template at /spec/template */
    KIND_PER_NODE = 1 << 1, /* a workload with one pod on each node that it selects */
    KIND_RBAC = 1 << 2,
    KIND_OWNER = 1 << 3, /* a custom resource that has a profile */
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
    const char *name;
    unsigned traits;
    bool namespaced;
    bool profiles_must_name; /* a profile without profile_key covers none, where else it covers all
                              */
    const char *profile_key; /* under which a profile names workloads of this kind */
    struct rollout_fields rollout;
};

/* Ends in {0}. */
extern const struct kind kinds[];

/* Stands for any kind with the trait KIND_OWNER. It is not among the others. */
extern const struct kind owner_kind;

/* NULL for a kind that no rule judges. */
const struct kind *kind_find(const char *group, const char *name);
const struct kind *kind_of(const json_object *object);

/* Of one object, or with a NULL name of a collection. */
struct object_key kind_key(const struct kind *kind, const char *namespace, const char *name);

bool kind_is(const struct kind *kind, enum kind_trait trait);

/* Below MOST_KINDS. */
size_t kind_index(const struct kind *kind);
