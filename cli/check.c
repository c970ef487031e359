#include "audit/files/walk.h"
#include "base/yaml/writer.h"
#include "cli/check_review.h"
#include "cli/commands.h"
#include "cli/common.h"
#include "cli/output.h"
#include "policy/evaluate.h"

static const struct flag flags[] = {
    FLAG_OUTPUT,
    FLAG_STRICT,
    FLAG_FAIL_ON,
    FLAG_SHOW_LOW,
    {"fix", NULL, .help = "Print the corrected manifests, and what remains on standard error."},
    FLAG_CONFIG,
    {0},
};

/* The walk's context is the corrected text, or NULL without --fix. */
static void judge(struct file_walk *walk, const struct subject *subject, json_object *object,
                  const struct source *source)
{
    AUTO_FINDINGS struct findings findings = {0};

    if (walk->context != NULL) {
        json_object_put(rules_fix(subject, object, ALL_RULES, FIX_INFERRED));
    }
    rules_evaluate(subject, STAGE_AUDIT, &findings);
    report_add(walk->report, subject, &findings, source);
}

static void see(struct file_walk *walk, json_object *object, const struct source *source)
{
    if (text_equal(doc_string_at(object, "kind"), "AdmissionReview")) {
        check_review(&walk->owners, object, source, walk->report);
    } else if (walk->context != NULL) {
        yaml_append(walk->context, object);
    }
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO_TEXT struct text fixed = {0};
    bool fixing = arguments_has(arguments, "fix");
    struct output output;

    if (doc_is_empty(arguments->operands)) {
        error_write(err, "name a file or a folder, or - for standard input");
        return EXIT_ERROR;
    }
    if (!output_choose(arguments, &output, err) || !common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    AUTO(report_done) struct report report = {.config = config};

    output_prepare(&output, &report);
    file_walk_run(
        &(struct file_walk){config, &report, judge, see, .context = fixing ? &fixed : NULL},
        arguments->operands);
    /* A part of the manifests must not reach kubectl apply as if it were all of them. */
    if (report.errors == NULL) {
        fputs(text_string(&fixed), stdout);
    }
    return output_finish(&output, &report, fixing ? stderr : stdout);
}

const struct command check_command = {
    .name = "check",
    .summary = "Find drift in manifests, with no cluster.",
    .operands = "FILE|DIR|- ...",
    .flags = flags,
    .run = run,
};
