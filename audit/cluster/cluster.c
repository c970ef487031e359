#include "audit/cluster/cluster.h"

#include "audit/cluster/owners.h"
#include "audit/plan.h"
#include "audit/report/impact.h"
#include "base/clock.h"
#include "policy/fields.h"
#include "policy/rules/rbac/baseline.h"
#include "policy/rules/rollout/config_digests.h"

enum {
    PROGRESS_EVERY = 250
};

struct sweep {
    const struct cluster_audit *audit;
    struct report *report;
    struct cluster_owners owners;
    const struct kind *kind;
    struct table unseen; /* the keys of this kind in the state, until the list shows them */
    json_object *nodes;  /* NULL until a finding needs them */
};

static void show_progress(const struct sweep *sweep)
{
    if (sweep->audit->progress != NULL) {
        fprintf(sweep->audit->progress, "\r\033[KReading %ss; %zu objects so far",
                sweep->kind->name, sweep->report->objects);
    }
}

static bool keep_node(void *context, json_object *node)
{
    doc_append(context, doc_share(node));
    return true;
}

static const json_object *nodes_for(struct sweep *sweep, const struct findings *findings)
{
    struct kube_ref ref = {"", "v1", "Node", NULL, NULL};
    struct error err;

    for (size_t i = 0; i < findings->count && sweep->nodes == NULL; i++) {
        if (!impact_applies(&findings->items[i])) {
            continue;
        }
        sweep->nodes = doc_array_new();
        struct kube_list list = {.shape = fields_for_node,
                                 .page_timeout_ms = sweep->audit->timeout_ms,
                                 .visit = keep_node,
                                 .context = sweep->nodes};
        if (kube_list(sweep->audit->client, &ref, &list, NULL, &err) != KUBE_OK) {
            AUTO_FREE char *message =
                text_format("the nodes that drift affects are unknown: %s", err.message);

            report_add_entry(sweep->report,
                             report_entry_new(findings->items[i].rule, FINDING_UNKNOWN, "Node",
                                              NULL, "", "", message));
        }
    }
    return sweep->nodes;
}

/* Gives the subject what the controller has recorded of it. Returns the tree that holds that. */
static json_object *recall(struct sweep *sweep, struct subject *subject)
{
    struct api_version api = api_version_split(doc_string_at(subject->object, "apiVersion"));
    struct lookup_key parts = inventory_key_of(subject->object, &api);
    AUTO_FREE char *key = inventory_key(&parts);
    json_object *record = state_get(sweep->audit->state, key);

    table_remove(&sweep->unseen, key);
    if (!doc_equal(doc_at(record, "uid"), doc_at(subject->object, "metadata", "uid"))) {
        return record;
    }
    subject->break_glass_is_spent = plan_break_glass_is_spent(subject->object, record);
    if (doc_at(record, "baseline") != NULL) {
        subject->baseline = baseline_update(subject->config, subject->object, record);
    }
    if (doc_at(record, "inputs") != NULL) {
        doc_set(record, "compared",
                input_digests_compare(subject, sweep->audit->secret_key, record));
        subject->inputs = doc_at(record, "compared");
    }
    return record;
}

static bool judge(void *context, json_object *object)
{
    struct sweep *sweep = context;
    struct subject subject = {
        .config = sweep->audit->config,
        .kind = sweep->kind,
        .namespace = object_namespace(object),
        .object = object,
        .now = time(NULL),
        .lookup = &(struct lookup){cluster_owners_get, &sweep->owners},
    };
    AUTO_FINDINGS struct findings findings = {0};
    AUTO_JSON json_object *record = recall(sweep, &subject);

    rules_evaluate(&subject, STAGE_AUDIT, &findings);
    report_add(sweep->report, &subject, &findings,
               &(struct source){.kubectl = sweep->audit->kubectl, .plans = sweep->audit->plans},
               nodes_for(sweep, &findings));
    if (sweep->report->objects % PROGRESS_EVERY == 0) {
        show_progress(sweep);
    }
    return true;
}

static void judge_deleted(struct sweep *sweep, const char *key)
{
    AUTO_FREE char *text = text_copy(key);
    struct lookup_key parts = inventory_key_split(text);
    AUTO_JSON json_object *record = state_get(sweep->audit->state, key);
    AUTO_JSON json_object *object =
        baseline_object_new(sweep->kind, &parts, doc_at(record, "baseline"));
    struct subject subject = {
        .config = sweep->audit->config,
        .kind = sweep->kind,
        .namespace = parts.namespace,
        .object = object,
        .lookup = &(struct lookup){cluster_owners_get, &sweep->owners},
    };
    AUTO_FINDINGS struct findings findings = {0};

    if (baseline_outlives_deletion(record, time(NULL))) {
        baseline_check_deleted(&subject, &findings);
        report_add(sweep->report, &subject, &findings,
                   &(struct source){.plans = sweep->audit->plans}, NULL);
    }
}

static void sweep_kind(struct sweep *sweep, unsigned rules)
{
    const struct cluster_audit *audit = sweep->audit;
    struct kube_ref ref = {sweep->kind->group, "v1", sweep->kind->name, audit->namespace, NULL};
    struct kube_list list = {.shape = fields_for_audit,
                             .page_timeout_ms = audit->timeout_ms,
                             .visit = judge,
                             .context = sweep};
    struct error err;

    AUTO_FREE char *prefix =
        text_format("%s/%s/%s%s", ref.group, ref.kind, text_or(ref.namespace, ""),
                    ref.namespace != NULL ? "/" : "");
    table_done(&sweep->unseen);
    state_list(audit->state, prefix, &sweep->unseen);
    show_progress(sweep);
    if (kube_list(audit->client, &ref, &list, NULL, &err) == KUBE_OK) {
        TABLE_EACH (row, &sweep->unseen) {
            judge_deleted(sweep, row.key);
        }
        return;
    }
    AUTO_FREE char *message = text_format("cannot list %ss: %s", ref.kind, err.message);
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        if ((rules & 1U << rule) != 0) {
            report_add_entry(sweep->report, report_entry_new(rule, FINDING_UNKNOWN, ref.kind,
                                                             ref.namespace, "", "", message));
        }
    }
    report_add_error(sweep->report, NULL, 0, message);
}

/* A mistyped namespace lists as empty, which would read as clean. */
static bool check_namespace(const struct cluster_audit *audit, const char *name, struct error *err)
{
    struct kube_ref ref = {"", "v1", "Namespace", NULL, name};
    AUTO_JSON json_object *namespace = NULL;

    if (name != NULL && kube_get(audit->client, &ref, NULL, clock_now_ms() + audit->timeout_ms,
                                 &namespace, err) == KUBE_NOT_FOUND) {
        return error_set(err, "there is no namespace \"%s\"", name);
    }
    return true;
}

static bool check_reachable(const struct cluster_audit *audit, struct error *err)
{
    struct kube_ref ref = {"", "v1", "Namespace", NULL, NULL};
    struct kube_resource resource;

    if (kube_resolve(audit->client, &ref, clock_now_ms() + audit->timeout_ms, &resource, err) !=
        KUBE_OK) {
        return error_wrap(err, "cannot audit %s", kube_client_server(audit->client));
    }
    return check_namespace(audit, audit->namespace, err) &&
           check_namespace(audit, audit->state->namespace, err);
}

bool cluster_audit_run(const struct cluster_audit *audit, struct report *report, struct error *err)
{
    if (!check_reachable(audit, err)) {
        return false;
    }
    struct sweep sweep = {
        .audit = audit,
        .report = report,
        .owners = cluster_owners_empty(audit->client, audit->namespace, audit->timeout_ms)};

    for (sweep.kind = known_kinds; sweep.kind->name != NULL; sweep.kind++) {
        unsigned rules = rules_for(audit->config, sweep.kind, STAGE_AUDIT);

        if (rules != 0 && (sweep.kind->namespaced || audit->namespace == NULL)) {
            sweep_kind(&sweep, rules);
        }
    }
    if (audit->progress != NULL) {
        fputs("\r\033[K", audit->progress);
    }
    cluster_owners_done(&sweep.owners);
    table_done(&sweep.unseen);
    json_object_put(sweep.nodes);
    return true;
}
