#include "base/clock.h"

#include <unistd.h>

#include "base/json/pointer.h"
#include "base/terminal.h"
#include "cli/commands.h"
#include "cli/output.h"
#include "cli/sweep.h"
#include "policy/evaluate.h"
#include "policy/field_managers.h"
#include "state/claims.h"

static const struct flag flags[] = {
    {"namespace", "NAME", "The DaemonSets of this namespace.", .letter = 'n'},
    {"all-namespaces", NULL, "Those of the whole cluster.", .letter = 'A'},
    {"dry-run", NULL, .help = "Only say what would be taken out."},
    FLAG_KUBECONFIG,
    FLAG_CONTEXT,
    FLAG_REQUEST_TIMEOUT,
    {0},
};

struct undoing {
    const struct cluster_audit *audit;
    bool is_dry_run;
    size_t found;
    size_t failed;
};

/* The undo annotation, and what the webhook would do on seeing it. */
static json_object *patch_new(const struct subject *stored)
{
    AUTO_JSON json_object *annotated = doc_copy(stored->object);
    AUTO_FINDINGS struct findings findings = {0};
    struct subject write = *stored;
    json_object *patch = doc_array_new();
    struct error ignored;

    patch_append(patch, "test", "/metadata/generation",
                 doc_share(doc_at(stored->object, "metadata", "generation")));
    object_patch_annotation(annotated, "/metadata", UNDO_ANNOTATION,
                            subject_adding_rule(stored)->name, patch);
    patch_apply(annotated, patch, &ignored);
    write.old = stored->object;
    write.object = annotated;
    rules_evaluate(&write, STAGE_KEEP, &findings);
    for (size_t i = 0; i < findings.count; i++) {
        doc_append_all(patch, findings.items[i].patch);
    }
    return patch;
}

/* With nothing to take out, it only finishes what a run that was killed may have left. */
static bool send(const struct undoing *undoing, const struct subject *subject, bool takes_out,
                 struct error *err)
{
    struct kube_client *client = undoing->audit->client;
    struct object_key ref =
        kind_key(subject->kind, subject->namespace, object_name(subject->object));
    int64_t deadline_ms = clock_now_ms() + undoing->audit->timeout_ms;
    AUTO_JSON json_object *patch = takes_out ? patch_new(subject) : NULL;

    if (takes_out &&
        kube_send(client, KUBE_PATCH_JSON, &ref, patch, deadline_ms, NULL, err) != KUBE_OK) {
        return false;
    }
    return claims_give_up(client, &ref, deadline_ms, err) == KUBE_OK ||
           error_wrap(err, "it is done, but Holdfast is still the manager of those fields");
}

static void undo(void *context, const struct subject *subject)
{
    struct undoing *undoing = context;
    AUTO_FREE char *added = subject_adding_rule(subject)->additions->describe_new(subject);
    AUTO_TEXT struct text line = {0};
    struct error err;
    bool may_be_claimed = kind_is(subject->kind, KIND_WORKLOAD) &&
                          field_managers_hold(subject->object, "/spec", OWN_MANAGER, NULL);

    if ((added == NULL && !may_be_claimed) || object_is_terminating(subject->object)) {
        return;
    }
    bool is_done = undoing->is_dry_run || send(undoing, subject, added != NULL, &err);
    if (is_done && added == NULL) {
        return;
    }
    AUTO_FREE char *title = subject_title(subject);
    AUTO_FREE char *said =
        is_done ? text_format("%s: %s %s", title,
                              undoing->is_dry_run ? "would take out" : "took out", added)
                : text_format("holdfast undo: %s: %s", title, err.message);

    text_append_printable(&line, said);
    fprintf(is_done ? stdout : stderr, "%s\n", line.data);
    undoing->found++;
    undoing->failed += !is_done;
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;

    if (text_is_empty(arguments_string(arguments, "namespace")) &&
        !arguments_has(arguments, "all-namespaces")) {
        error_write(err, "this restarts pods, so say where: --namespace NAME or --all-namespaces");
        return EXIT_ERROR;
    }
    if (!common_load_config(arguments, &config, err)) {
        return EXIT_ERROR;
    }
    struct cluster_audit audit = {config, .visit = undo};
    struct undoing undoing = {&audit, .is_dry_run = arguments_has(arguments, "dry-run")};

    audit.context = &undoing;
    AUTO(installed_done) struct installed installed = {.is_unwanted = true};
    AUTO(report_done) struct report report = {.config = config};
    struct kube_options options = {.context = arguments_string(arguments, "context")};

    terminal_start_progress();
    bool has_read = sweep_connect(arguments, options, INT64_MAX, &audit, err) &&
                    sweep_cluster(arguments, &audit, &installed, &report, err);
    terminal_end_progress();
    kube_client_free(audit.client);
    output_print_errors(arguments->command->name, &report);
    if (has_read) {
        /* What is left there is from requests whose failure did not matter. */
        err->message[0] = '\0';
    }
    has_read = has_read && report.errors == NULL;
    if (has_read && undoing.found == 0) {
        puts("No DaemonSet has anything that Holdfast added.");
    }
    return has_read && undoing.failed == 0 ? EXIT_CLEAN : EXIT_ERROR;
}

const struct command undo_command = {
    .name = "undo",
    .summary = "Take out of DaemonSets all that Holdfast added. Their pods restart once.",
    .flags = flags,
    .run = run,
};
