/* What every Kubernetes object has. */
#pragma once

#include <time.h>

#include "base/json/skim.h"

#define IGNORE_ANNOTATION "holdfast.dev/ignore"
#define IGNORE_ANNOTATION_PATH "/metadata/annotations/holdfast.dev~1ignore"
/* Names the rule whose additions are to be taken out, and kept out. */
#define UNDO_ANNOTATION "holdfast.dev/undo"
#define BREAK_GLASS_ANNOTATION "holdfast.dev/break-glass"
#define IGNORE_SEPARATORS ", \t\n"
#define MANAGED_BY_LABEL "app.kubernetes.io/managed-by"
#define RBAC_GROUP "rbac.authorization.k8s.io"
#define OLM_GROUP "operators.coreos.com"
#define OPENSHIFT_CONFIG_GROUP "config.openshift.io"
#define CRD_GROUP "apiextensions.k8s.io"
#define CRD_KIND "CustomResourceDefinition"
#define OWNERS_PATH "/metadata/ownerReferences"

struct api_version {
    char group[254];
    const char *version;
};

struct api_version api_version_split(const char *api_version);
struct api_version object_api(const json_object *object); /* or of a reference to one */

/* Whether the group is served by a CRD or an extension, and not by Kubernetes itself. */
bool api_group_is_custom(const char *group);

/* The same of an object's group, or a reference's. */
bool object_is_custom(const json_object *object);

/* The name, or while the API server has yet to make one, its prefix. Never NULL. */
const char *object_name(const json_object *object);
const char *object_namespace(const json_object *object);
const char *object_label(const json_object *object, const char *key);
const char *object_annotation(const json_object *object, const char *key);
const json_object *object_condition(const json_object *object, const char *type);
int64_t object_version(const json_object *object); /* its resourceVersion, or 0 */
int64_t
object_observed_generation(const json_object *object); /* by its status or a condition; or 0 */

/* What a condition says has gone wrong, such as "Ready=False (InvalidSpec): ..."; or NULL. */
char *object_complaint_new(const json_object *object);

bool object_is_terminating(const json_object *object);
json_object *object_owners(const json_object *object); /* its ownerReferences */

/* Its controlling ownerReference, or its only one; or NULL. */
const json_object *object_controller(const json_object *object);

/* By managedFields, when any manager of a top-level field such as "f:spec" last wrote; or 0. */
time_t object_last_write(const json_object *object, const char *field);

/* What that reads of each entry of managedFields, for the fields spec, data and binaryData. */
extern const struct shape object_write_times_shape[];

/* From /spec/a to /fieldsV1/f:spec/f:a, where an entry of managedFields says that it holds it. */
char *object_held_pointer_new(const char *pointer);
const json_object *object_held_by(const json_object *entry, const char *pointer);

/* Whether an entry of managedFields is that of kubectl or oc. */
bool object_manager_is_by_hand(const json_object *entry);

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
char *object_title_of(const json_object *object);
