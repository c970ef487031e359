#include "audit/files/manifests.h"
#include "audit/files/owners.h"
#include "base/yaml/writer.h"
#include "cli/check_review.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "cli/output.h"
#include "policy/evaluate.h"
#include "policy/overrides.h"

static const struct flag flags[] = {
    FLAG_OUTPUT,
    FLAG_STRICT,
    FLAG_FAIL_ON,
    FLAG_SHOW_LOW,
    {"fix", NULL, .help = "Print the corrected manifests, and what remains on standard error."},
    FLAG_CONFIG,
    {0},
};

struct check {
    struct file_owners owners;
    struct lookup lookup;
    struct report report;
    bool fixing;
    struct text fixed;
};

static void judge(struct check *check, const struct kind *kind, json_object *object,
                  const struct source *source)
{
    json_object *metadata = doc_object_at(object, "metadata");
    json_object *inferred = kind_is(kind, KIND_WORKLOAD) && metadata != NULL &&
                                    doc_is_empty(doc_at(metadata, "ownerReferences"))
                                ? file_owners_infer(&check->owners, object)
                                : NULL;
    struct subject subject = {
        .config = check->owners.config,
        .kind = kind,
        .namespace = kind->namespaced ? object_namespace(object) : NULL,
        .object = object,
        .now = time(NULL),
        .lookup = &check->lookup,
        .nodes = {file_owners_nodes, &check->owners},
    };
    struct overridden overridden;
    AUTO_FINDINGS struct findings findings = {0};

    if (inferred != NULL) {
        doc_set(metadata, "ownerReferences", inferred);
    }
    overrides_resolve(&subject, &overridden);
    if (check->fixing) {
        json_object_put(rules_fix(&subject, object, ALL_RULES, true));
    }
    rules_evaluate(&subject, STAGE_AUDIT, &findings);
    report_add(&check->report, &subject, &findings, source);
    if (inferred != NULL) {
        json_object_object_del(metadata, "ownerReferences");
    }
}

static void visit(void *context, json_object *object, const struct source *source)
{
    struct check *check = context;
    const struct kind *kind = kind_of(object);

    if (text_equal(doc_string_at(object, "kind"), "AdmissionReview")) {
        check_review(&check->owners, object, source, &check->report);
        return;
    }
    if (kind != NULL) {
        judge(check, kind, object, source);
    }
    if (check->fixing) {
        yaml_append(&check->fixed, object);
    }
}

static void check_done(struct check *check)
{
    file_owners_done(&check->owners);
    report_done(&check->report);
    text_done(&check->fixed);
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO(files_done) struct files files = {0};
    struct output output;

    if (doc_is_empty(arguments->operands)) {
        error_write(err, "name a file or a folder, or - for standard input");
        return EXIT_ERROR;
    }
    if (!output_choose(arguments, &output, err) || !common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    AUTO(check_done)
    struct check check = {.owners = file_owners_empty(config),
                          .report.config = config,
                          .fixing = arguments_has(arguments, "fix")};
    check.lookup = (struct lookup){file_owners_get, &check.owners};
    DOC_EACH_ITEM (path, arguments->operands) {
        files_add(&files, doc_string(path.value), &check.report);
    }
    /* An owner may follow what it owns. Reading twice keeps one document in memory at a time. */
    for (size_t i = 0; i < files.count; i++) {
        manifests_read(&files.items[i],
                       &(struct manifest_reader){file_owners_add, &check.owners, NULL});
    }
    for (size_t i = 0; i < files.count; i++) {
        manifests_read(&files.items[i], &(struct manifest_reader){visit, &check, &check.report});
    }
    /* A part of the manifests must not reach kubectl apply as if it were all of them. */
    if (check.report.errors == NULL) {
        fputs(text_string(&check.fixed), stdout);
    }
    return output_finish(&output, &check.report, check.fixing ? stderr : stdout);
}

const struct command check_command = {
    .name = "check",
    .summary = "Find drift in manifests, with no cluster.",
    .operands = "FILE|DIR|- ...",
    .flags = flags,
    .run = run,
};
