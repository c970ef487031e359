/* What every Kubernetes object has, and the kinds that rules know. */
#pragma once

#include <time.h>

#include "base/json/doc.h"

#define IGNORE_ANNOTATION "holdfast.dev/ignore"
#define IGNORE_ANNOTATION_PATH "/metadata/annotations/holdfast.dev~1ignore"
#define BREAK_GLASS_ANNOTATION "holdfast.dev/break-glass"
#define IGNORE_SEPARATORS ", \t\n"
#define POD_SPEC_PATH "/spec/template/spec"

enum kind_family {
    FAMILY_DAEMON_SET = 1 << 0,
    FAMILY_RBAC = 1 << 1,
    FAMILY_OWNER = 1 << 2, /* a custom resource that has a profile */
    FAMILY_DEPLOYMENT = 1 << 3,
    FAMILY_WORKLOAD = FAMILY_DAEMON_SET | FAMILY_DEPLOYMENT,
};

struct kind {
    const char *group;
    const char *name;
    enum kind_family family;
    bool namespaced;
};

/* Ends in {0}. */
extern const struct kind known_kinds[];

/* Stands for any kind of FAMILY_OWNER. */
extern const struct kind owner_kind;

/* NULL for a kind that no rule judges. */
const struct kind *kind_find(const char *group, const char *name);

struct api_version {
    char group[254];
    const char *version;
};

struct api_version api_version_split(const char *api_version);

/* The kind that an object's own apiVersion and kind name, or NULL. */
const struct kind *kind_of(const json_object *object);

/* Whether the group is served by a CRD or an extension, and not by Kubernetes itself. */
bool api_group_is_custom(const char *group);

/* The name, or while the API server has yet to make one, its prefix. Never NULL. */
const char *object_name(const json_object *object);
const char *object_namespace(const json_object *object);
const char *object_label(const json_object *object, const char *key);
const char *object_annotation(const json_object *object, const char *key);
bool object_is_terminating(const json_object *object);
json_object *object_pod_spec(const json_object *workload);

/* By managedFields, when any manager of a top-level field such as "f:spec" last wrote; or 0. */
time_t object_last_write(const json_object *object, const char *field);

/* Whether its holdfast.dev/ignore annotation names the rule. */
bool object_ignores(const json_object *object, const char *rule_name);

/* The namespace may be NULL. */
json_object *object_new(const char *api_version, const char *kind, const char *namespace,
                        const char *name);
void object_add_owner(json_object *object, const char *api_version, const char *kind,
                      const char *name, const char *uid);

/* An ObjectReference to it. */
json_object *object_reference_new(const json_object *object);

/* Appends to a patch what sets an annotation in the metadata at `metadata_path`. */
void object_patch_annotation(const json_object *object, const char *metadata_path, const char *key,
                             const char *value, json_object *patch);

/* "DaemonSet scan/aide", or without a namespace "ClusterRole view". */
char *object_title(const char *kind, const char *namespace, const char *name);
