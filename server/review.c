#include "server/review.h"

#include <stdlib.h>

#include "policy/fields.h"

/* Reserved at once, so that the text need not grow. */
enum {
    USUAL_KEPT_BYTES = 1000
};

#define REVIEW_SHAPE(...)                                                                      \
    {                                                                                          \
        {"apiVersion", NULL},                                                                  \
            {"request", SHAPE({"uid", NULL}, {"kind", SHAPE({"group", NULL}, {"kind", NULL})}, \
                              {"subResource", NULL}, {"namespace", NULL}, {"operation", NULL}, \
                              {"dryRun", NULL}, __VA_ARGS__)},                                 \
            {0},                                                                               \
    }
#define USER_INFO                                               \
    {                                                           \
        "userInfo", SHAPE({"username", NULL}, {"groups", NULL}) \
    }

static const struct shape envelope_only[] = REVIEW_SHAPE({"userInfo", SHAPE({"username", NULL})});
static const struct shape for_mutation[] =
    REVIEW_SHAPE(USER_INFO, {"object", fields_for_mutation}, {"oldObject", fields_before_mutation});
static const struct shape for_validation[] = REVIEW_SHAPE(
    USER_INFO, {"object", fields_for_validation}, {"oldObject", fields_for_validation});
static const struct shape with_templates[] =
    REVIEW_SHAPE(USER_INFO, {"object", fields_with_template}, {"oldObject", fields_with_template});

static const struct shape of_owner[] =
    REVIEW_SHAPE(USER_INFO, {"object", fields_for_lookup}, {"oldObject", fields_for_lookup});

static const struct schema request_schema[] = {
    {"uid", json_type_string, NULL},
    {"kind", json_type_object,
     SCHEMA({"group", json_type_string, NULL}, {"kind", json_type_string, NULL})},
    {"subResource", json_type_string, NULL},
    {"namespace", json_type_string, NULL},
    {"operation", json_type_string, NULL},
    {"dryRun", json_type_boolean, NULL},
    {"userInfo", json_type_object,
     SCHEMA({"username", json_type_string, NULL}, {"groups", json_type_array, schema_strings})},
    {0},
};
static const struct schema envelope_schema[] = {{"request", json_type_object, request_schema}, {0}};
static const struct schema objects_schema[] = {
    {"object", json_type_object, fields_schema},
    {"oldObject", json_type_object, fields_schema},
    {0},
};

void review_done(struct review *review)
{
    json_object_put(review->doc);
    free(review->unreadable);
    *review = (struct review){0};
}

static bool read_envelope(const struct config *config, struct review *review, struct error *err)
{
    const json_object *request = doc_at(review->doc, "request");

    if (!text_equal(doc_string_at(review->doc, "apiVersion"), REVIEW_API_VERSION)) {
        return error_set(err, "/apiVersion is %s, but must be \"" REVIEW_API_VERSION "\"",
                         finding_show(doc_at(review->doc, "apiVersion")).text);
    }
    if (!schema_check(review->doc, envelope_schema, NULL, err)) {
        return false;
    }
    review->uid = doc_string_at(request, "uid");
    review->operation = text_or(doc_string_at(request, "operation"), "");
    review->kind_name = text_or(doc_string_at(request, "kind", "kind"), "");
    review->namespace = text_or(doc_string_at(request, "namespace"), NULL);
    review->writer = writer_classify(config, doc_at(request, "userInfo"));
    review->dry_run = doc_true_at(request, "dryRun");
    if (text_is_empty(doc_string_at(request, "subResource"))) {
        review->kind = kind_find(doc_string_at(request, "kind", "group"), review->kind_name);
    }
    return !text_is_empty(review->uid) || error_set(err, "/request/uid is missing");
}

static void read_objects(struct review *review)
{
    const json_object *request = doc_at(review->doc, "request");
    bool updates = text_equal(review->operation, "UPDATE");
    bool has_object = updates || text_equal(review->operation, "CREATE");
    bool has_old = updates || text_equal(review->operation, "DELETE");
    struct error err;

    review->object = has_object ? doc_at(request, "object") : NULL;
    review->old = has_old ? doc_at(request, "oldObject") : NULL;
    if (!has_object && !has_old) {
        review->unreadable = text_format("/request/operation is %s, not CREATE, UPDATE or DELETE",
                                         finding_show(doc_at(request, "operation")).text);
    } else if (review->kind != &owner_kind && !schema_check(request, objects_schema, NULL, &err)) {
        review->unreadable = text_format("/request%s", err.message);
    } else if (has_object && review->object == NULL) {
        review->unreadable = text_copy("/request/object is missing");
    } else if (has_old && review->old == NULL) {
        review->unreadable = text_copy("/request/oldObject is missing");
    } else if (text_is_empty(review->writer.name)) {
        review->unreadable = text_copy("/request/userInfo/username is missing");
    }
}

static bool parse_as(const struct config *config, const char *text, size_t size,
                     const struct shape *shape, struct review *review, struct error *err)
{
    AUTO_TEXT struct text kept = {0};

    review_done(review);
    text_reserve(&kept, USUAL_KEPT_BYTES);
    if (!skim(text, size, shape, &kept, &review->tree_bytes, err)) {
        return false;
    }
    if (review->tree_bytes <= REVIEW_TREE_LIMIT) {
        if (!doc_parse(kept.data, kept.size, &review->doc, err) ||
            !read_envelope(config, review, err)) {
            return false;
        }
        review->kind = shape == of_owner ? &owner_kind : review->kind;
        if (review->kind != NULL && shape != envelope_only) {
            read_objects(review);
        }
        return true;
    }
    text_done(&kept);
    error_write(err, "its fields would take more than the limit of %zu MiB to parse",
                REVIEW_TREE_LIMIT / MIB);
    /* Too large to judge is no reason to fail the write, so long as it can be answered. */
    if (shape == envelope_only || !parse_as(config, text, size, envelope_only, review, err)) {
        return false;
    }
    review->unreadable = text_copy(err->message);
    return true;
}

static bool edits_owner(const struct config *config, const struct review *review)
{
    const json_object *request = doc_at(review->doc, "request");

    return review->kind == NULL && text_equal(review->operation, "UPDATE") &&
           text_is_empty(doc_string_at(request, "subResource")) &&
           config_has_owner(config, doc_string_at(request, "kind", "group"), review->kind_name);
}

/* The shape that a review turns out to need, or NULL if the stage's usual one will do. */
static const struct shape *wider_shape(const struct config *config, const struct review *review,
                                       enum stage stage)
{
    if (stage == STAGE_VALIDATE && edits_owner(config, review)) {
        return of_owner;
    }
    if (review->kind == NULL || review->unreadable != NULL) {
        return NULL;
    }
    struct subject subject = review_subject(review, config, NULL);
    /* To mark a write that breaks glass, mutation has to validate it. */
    bool validates = stage == STAGE_VALIDATE || review->writer.breaks_glass;

    if (fields_need_template(&subject, stage | (validates ? STAGE_VALIDATE : 0U))) {
        return with_templates;
    }
    if (stage == STAGE_VALIDATE) {
        return NULL;
    }
    /* A deletion has only the old object, of which mutation keeps not even the name. */
    return validates || review->object == NULL ? for_validation : NULL;
}

bool review_parse(const struct config *config, const char *text, size_t size, enum stage stage,
                  struct review *out, struct error *err)
{
    *out = (struct review){0};
    if (!parse_as(config, text, size, stage == STAGE_VALIDATE ? for_validation : for_mutation, out,
                  err)) {
        return false;
    }
    const struct shape *wider = wider_shape(config, out, stage);

    return wider == NULL || parse_as(config, text, size, wider, out, err);
}

struct subject review_subject(const struct review *review, const struct config *config,
                              const struct lookup *lookup)
{
    return (struct subject){
        .config = config,
        .kind = review->kind,
        .namespace = review->namespace,
        .object = review->object,
        .old = review->old,
        .writer = &review->writer,
        .lookup = lookup,
    };
}
