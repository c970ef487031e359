#include "cli/fleet.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <unistd.h>

#include "audit/files/walk.h"
#include "base/clock.h"
#include "base/terminal.h"
#include "cli/output.h"
#include "cli/sweep.h"
#include "kube/auth/kubeconfig.h"
#include "report/merge.h"
#include "report/survey/access.h"

enum {
    MOST_CLUSTERS = 500,
    /* The report waits for all of them, so a dead or a sick one gets less time than a request has.
     */
    FIRST_ANSWER_MS = 10 * 1000,
    PATIENCE_MS = 30 * 1000,
    /* Until it says which are waited for: from the start, from the first end, and then each time.
     */
    FIRST_NOTE_MS = 10 * 1000,
    LAGGARD_MS = 2 * 1000,
    NEXT_NOTE_MS = 30 * 1000,
    MOST_NAMED = 10,
    /* timeout(1) sends its signal twice, and a person who means it takes longer. */
    SAME_SIGNAL_MS = 500
};

/* As a main thread has. musl and macOS give others too little for deeply nested objects. */
#define STACK_BYTES (8 * MIB)

/* A signal handler can reach nothing else. */
static atomic_bool is_interrupted;
static atomic_int_fast64_t interrupted_at_ms;

struct fleet {
    const struct arguments *arguments;
    struct fleet_survey survey;
    int64_t first_answer_ms;
    struct member *members;
    size_t count;
    pthread_mutex_t lock; /* guards `running`, and each member's `has_ended` */
    pthread_cond_t one_ended;
    size_t running;
};

/* One cluster. */
struct member {
    struct fleet *fleet;
    const char *context; /* NULL for the current one */
    struct kube_patience patience;
    struct installed installed;
    struct report report;
    pthread_t thread;
    bool has_thread;
    bool has_run;
    bool has_ended;
    struct error err;
};

static void interrupt(int number)
{
    if (!is_interrupted) {
        interrupted_at_ms = clock_now_ms();
        is_interrupted = true;
    } else if (clock_now_ms() - interrupted_at_ms > SAME_SIGNAL_MS) {
        signal(number, SIG_DFL);
        raise(number);
    }
}

/* A fix that is pasted must reach the cluster that was audited. A page goes to someone else, who
 * has another kubeconfig and another current context. */
static char *kubectl_new(const struct member *member, const struct kube_client *client)
{
    bool is_for_page = member->report.overviews != NULL;

    return is_for_page ? sweep_kubectl_new(NULL, client->context)
                       : sweep_kubectl_new(arguments_string(member->fleet->arguments, "kubeconfig"),
                                           member->context);
}

/* Plugins that read the terminal take turns, and most need no input. So among several clusters each
 * first tries without, and a slow one holds up no other. */
static bool connect_member(struct member *member, struct cluster_audit *audit)
{
    const struct fleet *fleet = member->fleet;
    struct kube_options options = {.context = member->context, .patience = &member->patience};

    options.withholds_input = member->report.cluster != NULL && isatty(STDIN_FILENO);
    if (sweep_connect(fleet->arguments, options, fleet->first_answer_ms, audit, &member->err)) {
        return true;
    }
    bool login_failed = audit->client == NULL && options.withholds_input && !is_interrupted;
    options.withholds_input = false;
    return login_failed &&
           sweep_connect(fleet->arguments, options, fleet->first_answer_ms, audit, &member->err);
}

/* A failed request need not leave an error of its own, and the gap must not read as health. */
static bool is_whole(struct member *member)
{
    if (is_interrupted) {
        return error_set(&member->err, "interrupted, so this cluster was not read to the end");
    }
    return member->patience.left_ms > 0 ||
           error_set(&member->err,
                     "too long with no answer, so this cluster was not read to the end; "
                     "--request-timeout gives it more time");
}

static void *audit_member(void *context)
{
    struct member *member = context;
    struct fleet *fleet = member->fleet;
    struct report *report = &member->report;
    struct cluster_audit audit = {report->config, .plans = arguments_has(fleet->arguments, "plan"),
                                  .visit = fleet->survey.visit, .context = report};
    bool is_connected = connect_member(member, &audit);
    AUTO(kube_client_cleanup) struct kube_client *client = audit.client;
    AUTO_FREE char *kubectl = is_connected ? kubectl_new(member, client) : NULL;

    audit.kubectl = kubectl;
    member->has_run = is_connected && sweep_cluster(fleet->arguments, &audit, &member->installed,
                                                    report, &member->err);
    if (member->has_run && report->overviews != NULL) {
        access_survey(&report->coverage, report->config, client, audit.timeout_ms);
    }
    bool has_failed = !member->has_run || !is_whole(member);
    if (has_failed) {
        report_add_error(report, NULL, 0, member->err.message);
    }
    report_name_cluster(report, client != NULL ? client->name : member->context,
                        client != NULL ? client->server : NULL,
                        has_failed ? member->err.message : NULL, member->installed.sentence);
    pthread_mutex_lock(&fleet->lock);
    member->has_ended = true;
    fleet->running--;
    pthread_cond_signal(&fleet->one_ended);
    pthread_mutex_unlock(&fleet->lock);
    return NULL;
}

static void start_member(struct member *member)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    member->has_thread = pthread_create(&member->thread, &attributes, audit_member, member) == 0;
    pthread_attr_destroy(&attributes);
    if (!member->has_thread) {
        audit_member(member);
    }
}

/* Needs the lock. */
static void note_laggards(const struct fleet *fleet)
{
    AUTO_TEXT_LIST struct text_list names = {.most = MOST_NAMED};

    ARRAY_EACH (member, fleet->members, fleet->count) {
        if (!member->has_ended) {
            text_list_add(&names, "%s", member->context);
        }
    }
    AUTO_FREE char *line = text_format("holdfast %s: waiting for %s; Ctrl-C prints what there is",
                                       fleet->arguments->command->name, names.text.data);
    terminal_note(line);
}

static void run_side_by_side(struct fleet *fleet)
{
    int64_t note_ms = clock_now_ms() + FIRST_NOTE_MS;
    bool has_noted = false;

    for (size_t i = 0; i < fleet->count; i++) {
        start_member(&fleet->members[i]);
    }
    pthread_mutex_lock(&fleet->lock);
    while (fleet->running > 0) {
        if (!has_noted && fleet->running < fleet->count) {
            note_ms = clock_earlier(note_ms, clock_now_ms() + LAGGARD_MS);
        }
        if (!clock_condition_wait(&fleet->one_ended, &fleet->lock, note_ms) && fleet->running > 0) {
            note_laggards(fleet);
            has_noted = true;
            note_ms = clock_now_ms() + NEXT_NOTE_MS;
        }
    }
    pthread_mutex_unlock(&fleet->lock);
}

/* A list of distinct names, which for the current context holds one null. */
static bool choose_contexts(const struct arguments *arguments, json_object **out, struct error *err)
{
    if (arguments_has(arguments, "all-contexts")) {
        return arguments_has(arguments, "context")
                   ? error_set(err, "give --context or --all-contexts, not both")
                   : kubeconfig_contexts(arguments_string(arguments, "kubeconfig"), out, err);
    }
    *out = doc_array_new();
    DOC_EACH_ITEM (name, arguments_list(arguments, "context")) {
        if (!doc_has_string(*out, doc_string(name.value))) {
            doc_append(*out, doc_share(name.value));
        }
    }
    if (doc_is_empty(*out)) {
        doc_append(*out, NULL);
    }
    return true;
}

/* False if the only cluster could not be audited. */
static bool gather(struct fleet *fleet, struct report *report, struct error *err)
{
    bool succeeded = true;

    for (size_t i = 0; i < fleet->count; i++) {
        struct member *member = &fleet->members[i];

        if (member->has_thread) {
            pthread_join(member->thread, NULL);
        }
        if (!member->has_run && member->report.cluster == NULL) {
            succeeded = error_set(err, "%s", member->err.message);
        }
        report_merge(report, &member->report);
        report_done(&member->report);
        installed_done(&member->installed);
    }
    return succeeded;
}

bool fleet_read(const struct arguments *arguments, struct fleet_survey survey,
                struct report *report, struct error *err)
{
    AUTO_JSON json_object *contexts = NULL;
    int64_t timeout_ms = 0;

    if (!arguments_duration(arguments, "request-timeout", &timeout_ms, err) ||
        !choose_contexts(arguments, &contexts, err)) {
        return false;
    }
    size_t count = doc_count(contexts);
    if (count > MOST_CLUSTERS) {
        return error_set(err, "%zu clusters are more than the limit of %d", count, MOST_CLUSTERS);
    }
    bool is_alone = count == 1 && !arguments_has(arguments, "all-contexts");
    bool is_hurried = !is_alone && !arguments_has(arguments, "request-timeout");
    /* With twice a request's time, one list that hangs costs only its own kind. */
    int64_t patience_ms = is_hurried ? PATIENCE_MS : 2 * timeout_ms;
    AUTO_FREE struct member *members = memory_new(count * sizeof *members);
    struct fleet fleet = {arguments,       survey, is_hurried ? FIRST_ANSWER_MS : INT64_MAX,
                          members,         count,  .lock = PTHREAD_MUTEX_INITIALIZER,
                          .running = count};
    struct sigaction action = {.sa_handler = interrupt, .sa_flags = SA_RESTART};

    for (size_t i = 0; i < count; i++) {
        const char *context = doc_string(doc_item(contexts, i));

        members[i] = (struct member){&fleet,
                                     context,
                                     {patience_ms, patience_ms, .is_interrupted = &is_interrupted},
                                     .installed.is_unwanted = survey.ignores_installed,
                                     .report = report_part_of(report, is_alone ? NULL : context)};
    }
    clock_condition_init(&fleet.one_ended);
    sigaction(SIGINT, &action, NULL);
    sigaction(SIGTERM, &action, NULL);
    common_allow_many_files();
    terminal_start_progress();
    if (is_alone) {
        audit_member(members);
    } else {
        run_side_by_side(&fleet);
    }
    bool succeeded = gather(&fleet, report, err);
    terminal_end_progress();
    pthread_cond_destroy(&fleet.one_ended);
    return succeeded;
}

static void visit_in_file(struct file_walk *walk, const struct subject *subject,
                          json_object *object, const struct source *source)
{
    const struct fleet_survey *survey = walk->context;

    (void)object;
    (void)source;
    if (kind_is(subject->kind, KIND_WORKLOAD | KIND_OWNER)) {
        survey->visit(walk->report, subject);
    }
}

bool fleet_survey(const struct arguments *arguments, struct fleet_survey survey,
                  struct report *report, struct error *err)
{
    if (!doc_is_empty(arguments->operands)) {
        file_walk_run(
            &(struct file_walk){report->config, report, visit_in_file, .context = &survey},
            &(struct file_choice){.paths = arguments->operands});
        passed_over_print(report->passed_over, stderr);
    } else if (!fleet_read(arguments, survey, report, err)) {
        return false;
    }
    output_print_errors(arguments->command->name, report);
    return report->errors == NULL || doc_count(report->clusters) > 1 || is_interrupted;
}
