#include "server/review.h"

#include <stdlib.h>

#include "policy/evaluate.h"
#include "policy/field_managers.h"

static const struct shape kind_shape[] = {{"group", NULL}, {"kind", NULL}, {0}};
static const struct shape user_shape[] = {{"username", NULL}, {"groups", NULL}, {0}};
static const struct shape options_shape[] = {{"fieldManager", NULL}, {0}};
static const struct shape username_shape[] = {{"username", NULL}, {0}};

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
    {"object", json_type_object, NULL},
    {"oldObject", json_type_object, NULL},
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
    review->writer.field_manager = doc_string_at(request, "options", "fieldManager");
    review->is_fix = text_equal(review->writer.field_manager, FIX_MANAGER) ||
                     text_equal(review->writer.field_manager, OWN_MANAGER);
    if (text_is_empty(doc_string_at(request, "subResource"))) {
        const char *group = doc_string_at(request, "kind", "group");

        review->kind = kind_find(group, review->kind_name);
        review->is_of_node = text_is_empty(group) && text_equal(review->kind_name, "Node") &&
                             text_equal(review->operation, "UPDATE");
        if (review->kind == NULL && text_equal(review->operation, "UPDATE") &&
            config_has_owner(config, group, review->kind_name)) {
            review->kind = &owner_kind;
        }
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
    } else if (review->kind != &owner_kind &&
               !fields_check(review->kind, review->object, NULL, &err)) {
        review->unreadable = text_format("/request/object%s", err.message);
    } else if (review->kind != &owner_kind &&
               !fields_check(review->kind, review->old, NULL, &err)) {
        review->unreadable = text_format("/request/oldObject%s", err.message);
    } else if (has_object && review->object == NULL) {
        review->unreadable = text_copy("/request/object is missing");
    } else if (has_old && review->old == NULL) {
        review->unreadable = text_copy("/request/oldObject is missing");
    } else if (text_is_empty(review->writer.name)) {
        review->unreadable = text_copy("/request/userInfo/username is missing");
    }
}

/* With no shapes it reads only the envelope. */
static bool parse_as(const struct config *config, const char *text, size_t size,
                     const struct write_shapes *shapes, struct review *review, struct error *err)
{
    const struct shape request_shape[] = {
        {"uid", NULL},
        {"kind", kind_shape},
        {"subResource", NULL},
        {"namespace", NULL},
        {"operation", NULL},
        {"dryRun", NULL},
        {"options", options_shape},
        {"userInfo", shapes != NULL ? user_shape : username_shape},
        {"object", shapes != NULL ? shapes->object : skim_drop},
        {"oldObject", shapes != NULL ? shapes->old : skim_drop},
        {0},
    };
    const struct shape *shape = SHAPE({"apiVersion", NULL}, {"request", request_shape});

    review_done(review);
    if (!skim(text, size, shape, REVIEW_TREE_LIMIT, &review->doc, &review->tree_bytes, err)) {
        return false;
    }
    if (review->tree_bytes <= REVIEW_TREE_LIMIT) {
        if (!read_envelope(config, review, err)) {
            return false;
        }
        if (review->kind != NULL && shapes != NULL) {
            read_objects(review);
            writer_note_unlock(config, review->old, time(NULL), &review->writer);
            writer_note_unlock(config, review->object, time(NULL), &review->writer);
        }
        return true;
    }
    error_write(err, "its fields would take more than the limit of %zu MiB to parse",
                REVIEW_TREE_LIMIT / MIB);
    /* Too large to judge is no reason to fail the write, so long as it can be answered. */
    if (shapes == NULL || !parse_as(config, text, size, NULL, review, err)) {
        return false;
    }
    review->unreadable = text_copy(err->message);
    return true;
}

static bool needs_more(const struct config *config, const struct review *review, enum stage stage)
{
    if (review->kind == NULL || review->unreadable != NULL) {
        return false;
    }
    struct subject subject = review_subject(review, config, NULL);
    /* To mark a write that breaks glass, mutation has to validate it. And a deletion has only the
     * old object, of which mutation keeps not even the name. */
    return (stage != STAGE_VALIDATE &&
            (review->writer.breaks_glass || review->is_fix || review->object == NULL)) ||
           rules_need_more(&subject, stage);
}

/* Most reviews are settled by a few fields, and reading the rare one twice costs less than building
 * every pod template. */
bool review_parse(const struct config *config, const char *text, size_t size, enum stage stage,
                  struct review *out, struct error *err)
{
    struct write_shapes shapes = fields_of_stage(config->fields, stage);

    *out = (struct review){0};
    if (!parse_as(config, text, size, &shapes, out, err)) {
        return false;
    }
    if (out->is_of_node && stage == STAGE_VALIDATE) {
        bool is_read =
            parse_as(config, text, size, &(struct write_shapes){node_shape, node_shape}, out, err);

        out->object = doc_object_at(out->doc, "request", "object");
        out->old = doc_object_at(out->doc, "request", "oldObject");
        return is_read;
    }
    if (!needs_more(config, out, stage)) {
        return true;
    }
    shapes = fields_of_write(config->fields, out->kind);
    return parse_as(config, text, size, &shapes, out, err);
}

struct subject review_subject(const struct review *review, const struct config *config,
                              struct lookup *lookup)
{
    return (struct subject){
        .config = config,
        .kind = review->kind,
        .namespace = review->namespace,
        .object = review->object,
        .old = review->old,
        .writer = &review->writer,
        .lookup = lookup,
        .now = time(NULL),
    };
}
