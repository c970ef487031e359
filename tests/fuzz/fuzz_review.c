/* The input is an AdmissionReview. Its extra key "related" lists what a lookup finds, "nodes" lists
 * the Nodes, and "config" may hold a config file. Each stage judges it twice: as the server does,
 * and with skim made to keep everything. The verdicts must agree. yajl, a second parser, confirms
 * what is JSON. */
#include <string.h>
#include <yajl/yajl_parse.h>

#include "base/json/pointer.h"
#include "policy/fields.h"
#include "policy/rules/table.h"
#include "server/admission.h"
#include "tests/fuzz/fuzz.h"

static bool keeping_everything;
static size_t skim_calls;

__typeof__(skim) real_skim __asm__("__real_skim");
__typeof__(skim) switched_skim __asm__("__wrap_skim");

bool switched_skim(const char *text, size_t size, const struct shape *shape, size_t most_bytes,
                   json_object **out, size_t *tree_bytes, struct error *err)
{
    skim_calls++;
    return real_skim(text, size, keeping_everything ? NULL : shape, most_bytes, out, tree_bytes,
                     err);
}

/* Like the API server's own parser, skim lets through strings that are not UTF-8. */
static bool yajl_accepts(const uint8_t *data, size_t size)
{
    yajl_handle parser = memory_check(yajl_alloc(NULL, NULL, NULL));

    yajl_config(parser, yajl_dont_validate_strings, 1);
    bool accepted = yajl_parse(parser, data, size) == yajl_status_ok &&
                    yajl_complete_parse(parser) == yajl_status_ok;
    yajl_free(parser);
    return accepted;
}

/* Each of the other two forgives something, so skim must accept exactly what both do. */
static json_object *parse_whole(const uint8_t *data, size_t size)
{
    json_object *doc = NULL;
    struct error err = {""};
    bool is_json = doc_parse((const char *)data, size, &doc, &err) && yajl_accepts(data, size);
    bool accepted = skim_parse((const char *)data, size, skim_drop, NULL, &err);

    fuzz_expect(accepted == is_json || (is_json && strstr(err.message, "nested deeper") != NULL),
                "skim %s this: %s", accepted ? "accepts" : "refuses", err.message);
    if (accepted) {
        AUTO_FREE char *text = memory_check(strndup((const char *)data, size));
        AUTO_JSON json_object *built = skim_tree_new(text);

        fuzz_expect(json_object_equal(built, doc), "skim_tree_new made %s", doc_print(built));
    }
    return doc;
}

static json_object *skimmed_new(const json_object *object, const struct list_query *query)
{
    const struct shape *shape = query->shape != NULL ? query->shape : fields_for_lookup;
    const char *text = doc_print(object);
    json_object *skimmed = NULL;
    struct error ignored;

    skim_parse(text, strlen(text), keeping_everything ? NULL : shape, &skimmed, &ignored);
    return skimmed;
}

struct surroundings {
    const json_object *related; /* NULL if nothing can be read */
    struct nodes *nodes;
};

static enum lookup_status list_related(void *context, const struct list_query *query,
                                       json_object **out, struct error *why)
{
    const json_object *related = ((const struct surroundings *)context)->related;
    const struct object_key *key = &query->collection;

    if (related == NULL) {
        error_write(why, "timed out");
        return LOOKUP_UNKNOWN;
    }
    *out = doc_array_new();
    DOC_EACH_ITEM (item, related) {
        AUTO_JSON json_object *object = skimmed_new(item.value, query);

        if (text_equal(doc_string_at(item.value, "kind"), key->kind) &&
            (key->name == NULL || text_equal(object_name(object), key->name))) {
            /* The client gives each item the apiVersion of its list. */
            if (kind_find(key->group, key->kind) != NULL && kind_of(item.value) == NULL) {
                continue;
            }
            list_query_offer(query, object, *out);
        }
    }
    return LOOKUP_FOUND;
}

static enum lookup_status get_related(void *context, const struct object_query *query,
                                      json_object **out, struct error *why)
{
    AUTO_JSON json_object *list = NULL;

    if (list_related(context, &(struct list_query){query->key, .shape = query->shape}, &list,
                     why) == LOOKUP_UNKNOWN) {
        return LOOKUP_UNKNOWN;
    }
    *out = doc_share(doc_item(list, 0));
    return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
}

/* The API server sends no object of another kind than the request names, so skim drops that. */
static bool names_another_kind(const json_object *request, const char *key)
{
    const json_object *kind = doc_at(request, key, "kind");

    return kind != NULL && !doc_equal(kind, doc_at(request, "kind", "kind"));
}

static json_object *response_new(const struct review *review, const struct verdict *verdict)
{
    AUTO_TEXT struct text text = {0};
    json_object *response = NULL;
    struct error err = {""};

    verdict_write(verdict, review->uid, &text);
    fuzz_expect(yajl_accepts((const uint8_t *)text.data, text.size) &&
                    text_is_utf8(text.data, text.size) &&
                    doc_parse(text.data, text.size, &response, &err),
                "the answer is not JSON: %s", text.data);
    fuzz_expect(doc_count(doc_at(response, "response", "warnings")) ==
                        doc_count(verdict->warnings) &&
                    doc_true_at(response, "response", "allowed") == (verdict->denial.size == 0),
                "the answer is not the verdict: %s", text.data);
    return response;
}

static struct nodes *lend_nodes(void *context)
{
    return ((const struct surroundings *)context)->nodes;
}

static const struct lookup_source source = {get_related, list_related, .nodes = lend_nodes};

/* NULL, as with no cluster, if there is no list. */
static struct nodes *listed_nodes_new(const json_object *list)
{
    struct nodes *nodes = list != NULL ? nodes_new() : NULL;

    DOC_EACH_ITEM (node, list) {
        nodes_put(nodes, node.value);
    }
    return nodes;
}

/* All of the answer but its wording, which may quote fields that skim drops. */
static char *verdict_new(const struct config *config, const json_object *whole, const char *text,
                         size_t size, enum stage stage, bool *readable)
{
    AUTO(review_done) struct review review = {0};
    AUTO_TEXT struct text verdict = {0};
    struct error err;

    skim_calls = 0;
    if (!review_parse(config, text, size, stage, &review, &err)) {
        return text_copy("unanswerable");
    }
    *readable = review.unreadable == NULL;
    fuzz_expect(skim_calls > 0, "review_parse no longer calls skim, so nothing is compared");
    struct nodes *nodes = listed_nodes_new(doc_at(whole, "nodes"));
    struct surroundings surroundings = {doc_at(whole, "related"), nodes};
    AUTO_LOOKUP struct lookup lookup = {&source, &surroundings, .is_offline = nodes == NULL};
    AUTO_DECISION struct decision decision =
        admission_decide(&review, review_subject(&review, config, &lookup), stage);
    nodes_free(nodes);
    AUTO_JSON json_object *response = response_new(&review, &decision.verdict);
    AUTO_JSON json_object *object = doc_copy(doc_at(whole, "request", "object"));

    fuzz_expect(patch_apply(object, decision.verdict.patch, &err), "the patch does not apply");
    text_printf(&verdict, "%s %s, %zu warnings, patch %s, by rule:",
                doc_string_at(response, "response", "uid"), outcome_name(decision.outcome),
                doc_count(decision.verdict.warnings), doc_print(decision.verdict.patch));
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        text_printf(&verdict, " %s", outcome_name(decision.by_rule[rule]));
    }
    return text_steal(&verdict);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    static const enum stage stages[] = {STAGE_MUTATE, STAGE_VALIDATE, STAGE_KEEP};
    AUTO_JSON json_object *whole = parse_whole(data, size);
    AUTO(config_cleanup) struct config *own = NULL;
    struct error ignored;

    if (doc_at(whole, "config") != NULL) {
        config_parse(doc_at(whole, "config"), all_rules, &own, &ignored);
    }
    const struct config *config = own != NULL ? own : fuzz_config();
    bool comparable = !names_another_kind(doc_at(whole, "request"), "object") &&
                      !names_another_kind(doc_at(whole, "request"), "oldObject");
    for (size_t i = 0; i < ARRAY_LEN(stages); i++) {
        enum stage stage = stages[i];
        bool skimmed_readable = false;
        bool whole_readable = false;

        keeping_everything = false;
        AUTO_FREE char *skimmed =
            verdict_new(config, whole, (const char *)data, size, stage, &skimmed_readable);
        keeping_everything = true;
        AUTO_FREE char *wanted =
            verdict_new(config, whole, (const char *)data, size, stage, &whole_readable);
        /* A wrong type in a field that no check of this stage reads is harmless. */
        bool unread_fault = skimmed_readable && !whole_readable;

        fuzz_expect(!comparable || unread_fault || text_equal(skimmed, wanted),
                    "skimmed: %s\nwhole: %s", skimmed, wanted);
    }
    return 0;
}
