#include "audit/files/file_findings.h"
#include "audit/files/walk.h"
#include "base/path.h"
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
    FLAG_RULE,
    FLAG_BASELINE,
    {"exclude", "PATTERN", .help = "Leave out the files and folders that match. Repeatable."},
    {"related", "DIR", .help = "Also read this folder, for what the named files affect."},
    {"render", NULL, .help = "Check what helm and kubectl make of charts and kustomizations."},
    {"helm-arg", "WORD", .help = "With --render, one more argument to helm template. Repeatable."},
    {"kustomize-arg", "WORD", .help = "The same for kubectl kustomize."},
    {"render-timeout", "DURATION", .fallback = "2m",
     .help = "How long each run of helm or kubectl may take."},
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
        AUTO_FINDINGS struct findings before = {0};
        rule_set undecided = file_findings_make(&walk->owners, subject, &before);

        json_object_put(rules_fix(subject, object, ALL_RULES & ~undecided, FIX_INFERRED));
    }
    file_findings_make(&walk->owners, subject, &findings);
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

static bool choose_files(const struct arguments *arguments, struct file_choice *out,
                         struct error *err)
{
    *out = (struct file_choice){
        .paths = arguments->operands,
        .excluded = arguments_list(arguments, "exclude"),
        .related = arguments_string(arguments, "related"),
        .renders = arguments_has(arguments, "render"),
        .render.helm_arguments = arguments_list(arguments, "helm-arg"),
        .render.kustomize_arguments = arguments_list(arguments, "kustomize-arg"),
    };
    if (doc_is_empty(out->paths)) {
        return error_set(err, "name a file or a folder, or - for standard input");
    }
    if (!out->renders &&
        (out->render.helm_arguments != NULL || out->render.kustomize_arguments != NULL)) {
        return error_set(err, "--helm-arg and --kustomize-arg need --render");
    }
    if (!arguments_duration(arguments, "render-timeout", &out->render.timeout_ms, err)) {
        return false;
    }
    if (out->render.timeout_ms <= 0) {
        return error_set(err, "--render-timeout must be more than 0");
    }
    if (out->related != NULL && arguments_has(arguments, "fix")) {
        return error_set(err, "--fix prints only the named files, so it cannot take --related");
    }
    return out->related == NULL || path_is_folder(out->related) ||
           error_set(err, "--related: %s is not a folder", out->related);
}

static void refuse_unrendered(struct report *report)
{
    DOC_EACH_ITEM (entry, report->passed_over) {
        if (passed_over_is(entry.value, PASSED_HELM_TEMPLATE) ||
            passed_over_is(entry.value, PASSED_KUSTOMIZE_PATCH)) {
            report_add_error(report, doc_string_at(entry.value, "file"), 0,
                             "--fix would leave out this template or patch; add --render or "
                             "--exclude");
        }
    }
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO_TEXT struct text fixed = {0};
    bool fixing = arguments_has(arguments, "fix");
    AUTO(output_done) struct output output = {0};
    struct report *report = &output.report;
    struct file_choice choice;

    if (!choose_files(arguments, &choice, err) || !output_open(arguments, &output, err)) {
        return EXIT_ERROR;
    }
    file_walk_run(
        &(struct file_walk){output.config, report, judge, see, .context = fixing ? &fixed : NULL},
        &choice);
    /* A part of the manifests must not reach kubectl apply as if it were all of them. */
    if (fixing) {
        refuse_unrendered(report);
    }
    if (report->errors == NULL) {
        fputs(text_string(&fixed), stdout);
    }
    int status = output_finish(&output, fixing ? stderr : stdout);
    const char *caveat = baseline_caveat(&output.baseline, report, choice.renders);
    if (caveat != NULL) {
        fprintf(stderr, "holdfast check: %s\n", caveat);
    }
    /* One commit may well hold nothing but a HelmRelease. */
    bool saw_nothing = report->objects == 0 && choice.related == NULL &&
                       passed_over_hides_objects(report->passed_over);
    if (status == EXIT_CLEAN && arguments_has(arguments, "strict") && saw_nothing) {
        fputs("holdfast check: all that it could check was passed over, which --strict refuses\n",
              stderr);
        return EXIT_VIOLATIONS;
    }
    return status;
}

const struct command check_command = {
    .name = "check",
    .summary = "Find drift in manifests, with no cluster.",
    .operands = "FILE|DIR|- ...",
    .flags = flags,
    .run = run,
};
