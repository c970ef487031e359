#include "cli/fleet.h"

#include <pthread.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/terminal.h"
#include "cli/sweep.h"
#include "kube/auth/kubeconfig.h"
#include "report/merge.h"
#include "report/survey/access.h"

enum {
    MOST_CLUSTERS = 500,
    /* The report waits for all of them, so a dead one gets less time than a request has. */
    FIRST_ANSWER_MS = 10000
};

/* As a main thread has. musl and macOS give others too little for deeply nested objects. */
#define STACK_BYTES (8 * MIB)

/* One cluster. */
struct member {
    const struct arguments *arguments;
    const char *context; /* NULL for the current one */
    int64_t most_wait_ms;
    struct installed installed;
    struct report report;
    pthread_t thread;
    bool has_thread;
    bool has_run;
    struct error err;
};

/* A fix that is pasted must reach the cluster that was audited. A page goes to someone else, who
 * has another kubeconfig and another current context. */
static char *kubectl_new(const struct member *member, const struct kube_client *client)
{
    bool is_for_page = member->report.overviews != NULL;

    return is_for_page ? sweep_kubectl_new(NULL, kube_client_context(client))
                       : sweep_kubectl_new(arguments_string(member->arguments, "kubeconfig"),
                                           member->context);
}

/* Plugins that read the terminal take turns, and most need no input. So among several clusters each
 * first tries without, and a slow one holds up no other. */
static bool connect_member(struct member *member, struct cluster_audit *audit)
{
    struct kube_options options = {.context = member->context};

    options.withholds_input = member->report.cluster != NULL && isatty(STDIN_FILENO);
    if (sweep_connect(member->arguments, options, member->most_wait_ms, audit, &member->err)) {
        return true;
    }
    bool login_failed = audit->client == NULL && options.withholds_input;
    options.withholds_input = false;
    return login_failed &&
           sweep_connect(member->arguments, options, member->most_wait_ms, audit, &member->err);
}

static void *audit_member(void *context)
{
    struct member *member = context;
    struct report *report = &member->report;
    struct cluster_audit audit = {report->config,
                                  .plans = arguments_has(member->arguments, "plan")};
    bool is_connected = connect_member(member, &audit);
    AUTO(kube_client_cleanup) struct kube_client *client = audit.client;
    AUTO_FREE char *kubectl = is_connected ? kubectl_new(member, client) : NULL;

    audit.kubectl = kubectl;
    member->has_run = is_connected && sweep_cluster(member->arguments, &audit, &member->installed,
                                                    report, &member->err);
    if (member->has_run && report->overviews != NULL) {
        access_survey(&report->coverage, report->config, client, audit.timeout_ms);
    }
    report_name_cluster(report, client != NULL ? kube_client_name(client) : member->context,
                        client != NULL ? kube_client_server(client) : NULL,
                        member->has_run ? NULL : member->err.message, member->installed.sentence);
    return NULL;
}

static void start_member(struct member *member)
{
    pthread_attr_t attributes;

    pthread_attr_init(&attributes);
    pthread_attr_setstacksize(&attributes, STACK_BYTES);
    member->has_thread = pthread_create(&member->thread, &attributes, audit_member, member) == 0;
    pthread_attr_destroy(&attributes);
}

static void finish_member(struct member *member)
{
    if (member->has_thread) {
        pthread_join(member->thread, NULL);
    } else {
        audit_member(member);
    }
}

/* A list of distinct names, which for the current context holds one null. */
static bool choose_contexts(const struct arguments *arguments, json_object **out, struct error *err)
{
    AUTO(table_done) struct table named = {0};

    if (arguments_has(arguments, "all-contexts")) {
        return arguments_has(arguments, "context")
                   ? error_set(err, "give --context or --all-contexts, not both")
                   : kubeconfig_contexts(arguments_string(arguments, "kubeconfig"), out, err);
    }
    *out = doc_array_new();
    DOC_EACH_ITEM (name, arguments_list(arguments, "context")) {
        if (!table_has(&named, doc_string(name.value))) {
            table_put(&named, doc_string(name.value), NULL);
            doc_append(*out, doc_share(name.value));
        }
    }
    if (doc_is_empty(*out)) {
        doc_append(*out, NULL);
    }
    return true;
}

bool fleet_audit(const struct arguments *arguments, struct report *report, struct error *err)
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
    AUTO_FREE struct member *members = memory_new(count * sizeof *members);
    bool succeeded = true;

    common_allow_many_files();
    terminal_start_progress();
    for (size_t i = 0; i < count; i++) {
        const char *context = doc_string(doc_item(contexts, i));

        members[i] = (struct member){arguments, context, is_hurried ? FIRST_ANSWER_MS : INT64_MAX,
                                     .report = report_part_of(report, is_alone ? NULL : context)};
        if (!is_alone) {
            start_member(&members[i]);
        }
    }
    for (size_t i = 0; i < count; i++) {
        finish_member(&members[i]);
        if (!members[i].has_run && is_alone) {
            succeeded = error_set(err, "%s", members[i].err.message);
        } else if (!members[i].has_run) {
            report_add_error(&members[i].report, NULL, 0, members[i].err.message);
        }
        report_merge(report, &members[i].report);
        report_done(&members[i].report);
        installed_done(&members[i].installed);
    }
    terminal_end_progress();
    return succeeded;
}
