#include "policy/fields.h"

#include <stdlib.h>

#include "base/json/shape.h"
#include "model/container.h"
#include "model/needs.h"
#include "model/slot.h"
#include "model/source.h"
#include "policy/pods.h"
#include "policy/rollout_mark.h"
#include "policy/ties.h"

#define ADMISSION_STAGES (STAGE_MUTATE | STAGE_VALIDATE | STAGE_KEEP)

struct fields {
    struct write_shapes mutation;
    struct write_shapes validation;
    struct write_shapes writes[MOST_KINDS];
    const struct shape *audits[MOST_KINDS];
};

/* Which checks to gather fields from. */
struct selection {
    const struct rule *const *rules;
    bool has_overrides;
    unsigned stages;
    const struct kind *kind; /* NULL for all */
    bool of_old;
};

static const char *const *const always = FIELDS("/metadata/deletionTimestamp");
static const char *const *const for_identity =
    FIELDS("/metadata/name", "/metadata/generateName", "/metadata/annotations/holdfast.dev~1*");
static const char *const *const for_validation =
    FIELDS("/metadata/namespace", "/metadata/resourceVersion", "/metadata/labels",
           (TEMPLATE_PATH IGNORE_ANNOTATION_PATH));
static const char *const *const for_overrides =
    FIELDS("/metadata/name", "/metadata/labels", OWNERS_PATH);
static const char *const *const for_audits = FIELDS(
    "/apiVersion", "/kind", "/metadata/uid", "/metadata/generation", OWNERS_PATH, SOURCE_FIELDS,
    PODS_FIELDS, (POD_SPEC_PATH "/serviceAccountName"), SCHEDULING_FIELDS, NEEDS_ROOM_FIELDS);
/* As its owner's child, it may have any setting anywhere. */
static const char *const *const for_families =
    FIELDS("/spec", "/metadata/annotations", "/metadata/annotations/!kubectl.kubernetes.io~1last*",
           TIES_FIELDS);

static void add_paths(json_object *paths, const char *const *more)
{
    for (; more != NULL && *more != NULL; more++) {
        doc_append(paths, doc_string_new(*more));
    }
}

/* They may still start with TEMPLATE_PATH. */
static json_object *paths_new(struct selection selection, const struct kind *kind)
{
    json_object *paths = doc_array_new();
    bool validates = (selection.stages & (STAGE_VALIDATE | STAGE_AUDIT)) != 0;
    bool with_more = selection.kind != NULL && selection.stages != STAGE_AUDIT;
    const struct rollout_fields *rollout = &kind->rollout;

    add_paths(paths, always);
    add_paths(paths, validates || !selection.of_old ? for_identity : NULL);
    add_paths(paths, validates ? for_validation : NULL);
    add_paths(paths, selection.has_overrides ? for_overrides : NULL);
    /* For the disowning of a fix. */
    add_paths(paths, with_more ? FIELDS("/metadata/managedFields") : NULL);
    for (const struct rule *const *rules = selection.rules; *rules != NULL; rules++) {
        for (const struct rule_check *check = (*rules)->checks; check->run != NULL; check++) {
            if ((check->stages & selection.stages) != 0 && (check->kinds & kind->traits) != 0) {
                bool less = selection.of_old && check->reads_of_old != NULL;

                add_paths(paths, less ? check->reads_of_old : check->reads);
                add_paths(paths, with_more ? check->reads_more : NULL);
                slot_append_paths(check->reads_slots | (with_more ? check->reads_more_slots : 0),
                                  check->stages == STAGE_AUDIT, paths);
            }
        }
    }
    if (selection.stages == STAGE_AUDIT) {
        const char *const progress[] = {rollout->wanted_pods,    rollout->updated_pods,
                                        rollout->available_pods, rollout->all_pods,
                                        rollout->revision,       rollout->hold,
                                        rollout->partition,      "/status/observedGeneration"};

        add_paths(paths, for_audits);
        add_paths(paths, kind_is(kind, KIND_WORKLOAD) ? for_families : NULL);
        for (size_t i = 0; i < ARRAY_LEN(progress); i++) {
            add_paths(paths, FIELDS(progress[i]));
        }
    }
    return paths;
}

static void add_paths_of_kind(struct selection selection, const struct kind *kind,
                              json_object *spelt)
{
    AUTO_JSON json_object *paths = paths_new(selection, kind);

    DOC_EACH_ITEM (path, paths) {
        struct kind_path whole = kind_path(kind, doc_string(path.value));

        if (whole.text[0] != '\0' || text_is_empty(doc_string(path.value))) {
            doc_append(spelt, doc_string_new(whole.text));
        }
    }
}

static struct shape *selected_shape_new(struct selection selection)
{
    AUTO_JSON json_object *paths = doc_array_new();

    add_paths_of_kind(selection, selection.kind != NULL ? selection.kind : &owner_kind, paths);
    for (const struct kind *kind = kinds; selection.kind == NULL && kind->name != NULL; kind++) {
        add_paths_of_kind(selection, kind, paths);
    }
    return shape_new(paths);
}

static struct write_shapes write_shapes_new(struct selection selection, unsigned stages,
                                            const struct kind *kind)
{
    selection.stages = stages;
    selection.kind = kind;
    struct selection of_old = selection;
    of_old.of_old = true;
    return (struct write_shapes){selected_shape_new(selection), selected_shape_new(of_old)};
}

struct fields *fields_new(const struct rule *const *rules, bool has_overrides)
{
    struct selection all = {rules, .has_overrides = has_overrides};
    struct fields *fields = memory_new(sizeof *fields);

    fields->mutation = write_shapes_new(all, STAGE_MUTATE | STAGE_KEEP, NULL);
    fields->validation = write_shapes_new(all, STAGE_VALIDATE, NULL);
    fields->writes[kind_index(&owner_kind)] = write_shapes_new(all, ADMISSION_STAGES, &owner_kind);
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        fields->writes[kind_index(kind)] = write_shapes_new(all, ADMISSION_STAGES, kind);
        fields->audits[kind_index(kind)] =
            selected_shape_new((struct selection){rules, has_overrides, STAGE_AUDIT, .kind = kind});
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

static const struct schema template_schema[] = {
    MAP("metadata", MAP("annotations", STRING(ROLLOUT_MARK))),
    MAP("spec", LABELS("nodeSelector"),
        MAPS("tolerations", STRING("key"), STRING("operator"), STRING("value"), STRING("effect"),
             {"tolerationSeconds", json_type_int, NULL}),
        {"affinity", json_type_object, NULL}),
    {0},
};

static const struct schema object_schema[] = {
    MAP("metadata", STRING("name"), STRING("generateName"), STRING("namespace"),
        STRING("deletionTimestamp"), LABELS("labels"),
        MAP("annotations", STRING(IGNORE_ANNOTATION)),
        MAPS("ownerReferences", STRING("apiVersion"), STRING("kind"), STRING("name"), STRING("uid"),
             {"controller", json_type_boolean, NULL})),
    MAPS("rules", STRINGS("verbs"), STRINGS("apiGroups"), STRINGS("resources"),
         STRINGS("resourceNames"), STRINGS("nonResourceURLs")),
    MAPS("subjects", STRING("kind"), STRING("apiGroup"), STRING("name"), STRING("namespace")),
    {"aggregationRule", json_type_object, NULL},
    {0},
};

/* `inner` is for what the first `depth` keys of the template's path lead to. */
static bool check_template(const struct kind *kind, const json_object *object, size_t depth,
                           const struct schema *inner, struct text *pointer, struct error *err)
{
    return depth == 0 ? schema_check(object, inner, pointer, err)
                      : check_template(kind, object, depth - 1,
                                       SCHEMA({kind->template[depth - 1], json_type_object, inner}),
                                       pointer, err);
}

bool fields_check(const struct kind *kind, const json_object *object, struct text *pointer,
                  struct error *err)
{
    size_t depth = 0;

    while (kind->template != NULL && kind->template[depth] != NULL) {
        depth++;
    }
    return schema_check(object, object_schema, pointer, err) &&
           (kind->template == NULL ||
            check_template(kind, object, depth, template_schema, pointer, err));
}
