/* The input is a file for `holdfast check --fix`. What the YAML writer makes of each object must
 * read back as that object. */
#include <math.h>

#include "audit/files/manifests.h"
#include "audit/files/owners.h"
#include "audit/report/format.h"
#include "base/yaml/reader.h"
#include "base/yaml/writer.h"
#include "policy/evaluate.h"
#include "tests/fuzz/fuzz.h"

struct run {
    struct file_owners owners;
    struct report report;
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

static void visit(void *context, json_object *object, const struct source *source)
{
    struct run *run = context;
    struct subject subject = {.config = fuzz_config(),
                              .kind = kind_of(object),
                              .namespace = object_namespace(object),
                              .object = object,
                              .lookup = &(struct lookup){file_owners_get, &run->owners},
                              .nodes = {file_owners_nodes, &run->owners}};
    AUTO_FINDINGS struct findings findings = {0};

    if (subject.kind != NULL) {
        json_object_put(file_owners_infer(&run->owners, object));
        rules_evaluate(&subject, STAGE_AUDIT, &findings);
        report_add(&run->report, &subject, &findings, source);
        json_object_put(rules_fix(&subject, object, ALL_RULES, FIX_INFERRED));
    }
    expect_round_trip(object);
}

static void expect_json(void (*format)(const struct report *, FILE *), const struct report *report)
{
    AUTO_FREE char *text = NULL;
    AUTO_JSON json_object *doc = NULL;
    size_t size = 0;
    FILE *out = memory_check(open_memstream(&text, &size));
    struct error err = {""};

    format(report, out);
    fflush(out);
    fuzz_expect(doc_parse(text, size, &doc, &err), "%s, in:\n%s", err.message, text);
    format_text(report, out);
    fclose(out);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    char name[] = "input.yaml";
    AUTO_TEXT struct text contents = {0};
    struct run run = {.owners = file_owners_empty(fuzz_config()), .report.config = fuzz_config()};

    text_append_bytes(&contents, (const char *)data, size);
    struct file input = {name, contents};
    manifests_read(&input, &(struct manifest_reader){file_owners_add, &run.owners, NULL});
    manifests_read(&input, &(struct manifest_reader){visit, &run, &run.report});
    expect_json(size % 2 == 0 ? format_json : format_sarif, &run.report);
    file_owners_done(&run.owners);
    report_done(&run.report);
    return 0;
}
