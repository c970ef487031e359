/* The input is a file for `holdfast check --fix`, `learn` and `coverage`. What the YAML writer
 * makes of each object must read back as that object, and what is learned must be a valid config.
 */
#include <math.h>
#include <string.h>
#include <unistd.h>

#include "audit/files/commented_json.h"
#include "base/yaml/json_events.h"
#include "base/yaml/writer.h"
#include "policy/evaluate.h"
#include "policy/impact.h"
#include "policy/rules/table.h"
#include "report/survey/coverage.h"
#include "report/survey/learn.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scene.h"

struct survey {
    struct lessons lessons;
    struct coverage coverage;
};

static bool is_number(const json_object *value)
{
    return json_object_is_type(value, json_type_int) ||
           json_object_is_type(value, json_type_double);
}

/* Stricter than doc_equal, but 1.0 is 1, as it is to kubectl. */
static bool is_same(const json_object *a, const json_object *b)
{
    if (is_number(a) && json_object_get_type(a) != json_object_get_type(b)) {
        /* kubectl refuses a number that no double holds, quoted by us or not. */
        return json_object_get_double(a) == json_object_get_double(b) ||
               isinf(json_object_get_double(a));
    }
    if (doc_count(a) == 0) {
        return json_object_equal((json_object *)a, (json_object *)b);
    }
    bool same = json_object_get_type(a) == json_object_get_type(b) && doc_count(a) == doc_count(b);
    DOC_EACH_MEMBER (member, a) {
        same = same && is_same(member.value, doc_at(b, member.key));
    }
    DOC_EACH_ITEM (item, a) {
        same = same && is_same(item.value, doc_item(b, item.index));
    }
    return same;
}

static void expect_round_trip(const json_object *object)
{
    AUTO_TEXT struct text written = {0};
    AUTO_JSON json_object *read = NULL;
    struct error err = {""};

    yaml_append(&written, object);
    fuzz_expect(yaml_parse(written.data, written.size, &read, &err), "%s, in:\n%s", err.message,
                written.data);
    if (!is_same(object, read)) {
        fuzz_expect(false, "%s\nreads back as\n%s", doc_print(object), doc_print(read));
    }
}

static void judge(struct file_walk *walk, const struct subject *subject, json_object *object,
                  const struct source *source)
{
    struct survey *survey = walk->context;
    AUTO_FINDINGS struct findings findings = {0};

    if (kind_is(subject->kind, KIND_WORKLOAD | KIND_OWNER)) {
        lessons_add(&survey->lessons, subject);
        coverage_add(&survey->coverage, subject);
    }
    rules_evaluate(subject, STAGE_AUDIT, &findings);
    impact_weigh(subject, &findings, ALL_RULES);
    report_add(walk->report, subject, &findings, source);
    json_object_put(rules_fix(subject, object, ALL_RULES, FIX_INFERRED));
}

static void see(struct file_walk *walk, json_object *object, const struct source *source)
{
    (void)walk;
    fuzz_expect(source->line > 0, "an object has no line");
    expect_round_trip(object);
}

static void finish_survey(struct survey *survey)
{
    AUTO_JSON json_object *learned = lessons_config_new(&survey->lessons);
    AUTO_JSON json_object *coverage = coverage_document_new(&survey->coverage);
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    FILE *out = memory_check(open_memstream(&text, &size));
    struct error err = {""};

    coverage_print(coverage, out);
    fclose(out);
    if (!doc_is_empty(doc_at(learned, "operators"))) {
        fuzz_expect(config_parse(learned, all_rules, &config, &err), "%s, in what was learned:\n%s",
                    err.message, doc_print(learned));
    }
    lessons_done(&survey->lessons);
    coverage_done(&survey->coverage);
}

static bool is_plain_object(const json_object *value)
{
    return doc_at(value, "apiVersion") != NULL && doc_at(value, "kind") != NULL &&
           doc_at(value, "items") == NULL;
}

/* The items were read one by one, and JSON without libyaml. A whole parse must give the same. */
static void expect_items_of_whole(const struct scene *scene)
{
    const struct packed_list *objects = &scene->manifests.objects;
    AUTO_JSON json_object *whole = NULL;
    struct error ignored;

    if (scene->report.errors != NULL ||
        !yaml_parse(scene->input.data, scene->input.size, &whole, &ignored)) {
        return;
    }
    const json_object *items =
        text_equal(doc_string_at(whole, "kind"), "List") ? doc_at(whole, "items") : whole;
    /* libyaml folds a line break that JSON does not know. */
    bool may_differ = strstr(scene->input.data, "\xc2\x85") != NULL ||
                      strstr(scene->input.data, "\xe2\x80") != NULL;
    DOC_EACH_ITEM (item, items) {
        if (may_differ || !is_plain_object(item.value)) {
            return;
        }
        fuzz_expect(item.index < objects->count, "item %zu was lost", item.index);
        AUTO_JSON json_object *read = skim_tree_new(objects->items[item.index]->text);
        fuzz_expect(is_same(item.value, read), "item %zu differs", item.index);
    }
}

/* Else a manifest that kubectl takes could be refused, or passed over. */
static void expect_no_comment_in_json(const struct text *input)
{
    size_t line = 0;
    AUTO_JSON json_object *commented = commented_json_parse(input, &line);

    fuzz_expect(commented == NULL || !json_events_can_read(text_string(input), input->size),
                "plain JSON has a comment on line %zu", line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(scene_done) struct scene scene = {0};
    struct survey survey = {0};

    scene_read(&scene, data, size);
    expect_items_of_whole(&scene);
    expect_no_comment_in_json(&scene.input);
    file_walk_over(&(struct file_walk){scene.config, &scene.report, judge, see, .context = &survey},
                   &scene.manifests.objects);
    scene_print_report(&scene);
    finish_survey(&survey);
    return 0;
}
