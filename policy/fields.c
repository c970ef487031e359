#include "policy/fields.h"

#include <stdlib.h>

#include "base/json/shape.h"
#include "model/container.h"
#include "model/scheduling.h"
#include "model/slot.h"
#include "model/source.h"
#include "policy/pods.h"
#include "policy/rollout_mark.h"

#define ADMISSION_STAGES (STAGE_MUTATE | STAGE_VALIDATE | STAGE_KEEP)

struct fields {
    struct write_shapes mutation;
    struct write_shapes validation;
    struct write_shapes writes[MOST_KINDS];
    const struct shape *audits[MOST_KINDS];
};

/* Which checks to gather fields from. */
struct selection {
    unsigned stages;
    unsigned kinds;
    bool of_old;
    bool with_more;
};

static const char *const *const always = FIELDS("/metadata/deletionTimestamp");
static const char *const *const for_identity =
    FIELDS("/metadata/name", "/metadata/generateName", "/metadata/annotations/holdfast.dev~1*");
static const char *const *const for_validation =
    FIELDS("/metadata/namespace", "/metadata/resourceVersion", "/metadata/labels",
           ("/spec/template" IGNORE_ANNOTATION_PATH));
static const char *const *const for_overrides =
    FIELDS("/metadata/name", "/metadata/labels", "/metadata/ownerReferences");
static const char *const *const for_audits =
    FIELDS("/apiVersion", "/kind", "/metadata/uid", "/metadata/generation",
           "/metadata/ownerReferences", SOURCE_FIELDS, PODS_FIELDS,
           (POD_SPEC_PATH "/serviceAccountName"), SCHEDULING_FIELDS, CONTAINER_FIELD("resources"));

static void add_paths(json_object *paths, const char *const *more)
{
    for (; more != NULL && *more != NULL; more++) {
        doc_append(paths, doc_string_new(*more));
    }
}

/* Whose fields are gathered. */
struct readers_of_fields {
    const struct rule *const *rules;
    bool has_overrides;
};

static json_object *paths_new(struct readers_of_fields readers, struct selection selection)
{
    json_object *paths = doc_array_new();
    bool validates = (selection.stages & (STAGE_VALIDATE | STAGE_AUDIT)) != 0;

    add_paths(paths, always);
    add_paths(paths, validates || !selection.of_old ? for_identity : NULL);
    add_paths(paths, validates ? for_validation : NULL);
    add_paths(paths, readers.has_overrides ? for_overrides : NULL);
    /* For the disowning of a fix. */
    add_paths(paths, selection.with_more ? FIELDS("/metadata/managedFields") : NULL);
    for (const struct rule *const *rules = readers.rules; *rules != NULL; rules++) {
        for (const struct rule_check *check = (*rules)->checks; check->run != NULL; check++) {
            if ((check->stages & selection.stages) != 0 && (check->kinds & selection.kinds) != 0) {
                bool less = selection.of_old && check->reads_of_old != NULL;

                add_paths(paths, less ? check->reads_of_old : check->reads);
                add_paths(paths, selection.with_more ? check->reads_more : NULL);
                slot_append_paths(check->reads_slots |
                                      (selection.with_more ? check->reads_more_slots : 0),
                                  check->stages == STAGE_AUDIT, paths);
            }
        }
    }
    return paths;
}

static struct write_shapes write_shapes_new(struct readers_of_fields readers, unsigned stages,
                                            unsigned traits, bool with_more)
{
    AUTO_JSON json_object *object =
        paths_new(readers, (struct selection){stages, traits, false, with_more});
    AUTO_JSON json_object *old =
        paths_new(readers, (struct selection){stages, traits, true, with_more});

    return (struct write_shapes){shape_new(object), shape_new(old)};
}

static struct shape *audit_shape_new(struct readers_of_fields readers, const struct kind *kind)
{
    const struct rollout_fields *rollout = &kind->rollout;
    const char *const progress[] = {rollout->wanted_pods,    rollout->updated_pods,
                                    rollout->available_pods, rollout->all_pods,
                                    rollout->revision,       rollout->hold,
                                    rollout->partition,      "/status/observedGeneration"};
    AUTO_JSON json_object *paths =
        paths_new(readers, (struct selection){STAGE_AUDIT, .kinds = kind->traits});

    add_paths(paths, for_audits);
    for (size_t i = 0; i < ARRAY_LEN(progress); i++) {
        add_paths(paths, FIELDS(progress[i]));
    }
    return shape_new(paths);
}

struct fields *fields_new(const struct rule *const *rules, bool has_overrides)
{
    struct readers_of_fields readers = {rules, has_overrides};
    struct fields *fields = memory_new(sizeof *fields);

    fields->mutation = write_shapes_new(readers, STAGE_MUTATE | STAGE_KEEP, ~0U, false);
    fields->validation = write_shapes_new(readers, STAGE_VALIDATE, ~0U, false);
    fields->writes[kind_index(&owner_kind)] =
        write_shapes_new(readers, ADMISSION_STAGES, KIND_OWNER, true);
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        fields->writes[kind_index(kind)] =
            write_shapes_new(readers, ADMISSION_STAGES, kind->traits, true);
        fields->audits[kind_index(kind)] = audit_shape_new(readers, kind);
    }
    return fields;
}

static void write_shapes_free(struct write_shapes shapes)
{
    shape_free(shapes.object);
    shape_free(shapes.old);
}

void fields_free(struct fields *fields)
{
    if (fields == NULL) {
        return;
    }
    write_shapes_free(fields->mutation);
    write_shapes_free(fields->validation);
    for (size_t i = 0; i < MOST_KINDS; i++) {
        write_shapes_free(fields->writes[i]);
        shape_free(fields->audits[i]);
    }
    free(fields);
}

struct write_shapes fields_of_stage(const struct fields *fields, enum stage stage)
{
    return stage == STAGE_VALIDATE ? fields->validation : fields->mutation;
}

struct write_shapes fields_of_write(const struct fields *fields, const struct kind *kind)
{
    return fields->writes[kind_index(kind)];
}

const struct shape *fields_of_audit(const struct fields *fields, const struct kind *kind)
{
    return fields->audits[kind_index(kind)];
}

static const struct shape most_annotations[] = {
    {"kubectl.kubernetes.io/last*", skim_drop}, {"*", NULL}, {0}};

const struct shape fields_for_lookup[] = {
    {"metadata",
     SHAPE({"managedFields", skim_drop}, {"annotations", most_annotations}, {"*", NULL})},
    {"*", NULL},
    {0},
};

const struct shape fields_for_audited_owner[] = {
    {"metadata", SHAPE({"managedFields", object_write_times_shape},
                       {"annotations", most_annotations}, {"*", NULL})},
    {"*", NULL},
    {0},
};

// clang-format off
#define STRING(key) {key, json_type_string, NULL}
#define STRINGS(key) {key, json_type_array, schema_strings}
#define LABELS(key) {key, json_type_object, schema_strings}
#define MAP(key, ...) {key, json_type_object, SCHEMA(__VA_ARGS__)}
#define MAPS(key, ...) {key, json_type_array, SCHEMA(MAP("*", __VA_ARGS__))}
// clang-format on

static const struct schema pod_schema[] = {
    LABELS("nodeSelector"),
    MAPS("tolerations", STRING("key"), STRING("operator"), STRING("value"), STRING("effect"),
         {"tolerationSeconds", json_type_int, NULL}),
    {"affinity", json_type_object, NULL},
    {0},
};

const struct schema fields_schema[] = {
    MAP("metadata", STRING("name"), STRING("generateName"), STRING("namespace"),
        STRING("deletionTimestamp"), LABELS("labels"),
        MAP("annotations", STRING(IGNORE_ANNOTATION)),
        MAPS("ownerReferences", STRING("apiVersion"), STRING("kind"), STRING("name"), STRING("uid"),
             {"controller", json_type_boolean, NULL})),
    MAP("spec", MAP("template", MAP("metadata", MAP("annotations", STRING(ROLLOUT_MARK))),
                    {"spec", json_type_object, pod_schema})),
    MAPS("rules", STRINGS("verbs"), STRINGS("apiGroups"), STRINGS("resources"),
         STRINGS("resourceNames"), STRINGS("nonResourceURLs")),
    MAPS("subjects", STRING("kind"), STRING("apiGroup"), STRING("name"), STRING("namespace")),
    {"aggregationRule", json_type_object, NULL},
    {0},
};
