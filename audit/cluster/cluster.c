#include "audit/cluster/cluster.h"

#include "audit/cluster/owners.h"
#include "base/clock.h"
#include "base/json/build.h"
#include "base/terminal.h"
#include "model/node_pool.h"
#include "policy/evaluate.h"
#include "policy/impact.h"
#include "state/judgement.h"
#include "state/links.h"
#include "state/rollouts.h"

enum {
    PROGRESS_EVERY = 250
};

struct sweep {
    const struct cluster_audit *audit;
    struct report *report;
    struct cluster_owners owners;
    const struct kind *kind;
    struct table unseen; /* the keys of this kind in the state, until the list shows them */
    struct nodes *nodes; /* NULL until they are needed */
    bool nodes_unread;
    bool told_of_nodes;
    struct error nodes_error;
};

static void show_progress(const struct sweep *sweep)
{
    terminal_show_progress("Reading %ss; %zu objects so far in %s", sweep->kind->name,
                           sweep->report->objects, kube_client_name(sweep->audit->client));
}

static bool keep_node(void *nodes, json_object *node)
{
    nodes_put(nodes, node);
    return true;
}

static bool keep_pool(void *nodes, json_object *pool)
{
    nodes_put_pool(nodes, pool);
    return true;
}

/* Lists them when they are first asked for. */
static struct nodes *get_nodes(void *context)
{
    struct sweep *sweep = context;

    if (sweep->nodes == NULL) {
        struct object_key ref = {"", "v1", "Node", NULL, NULL};

        sweep->nodes = nodes_new();
        struct kube_list list = {.shape = node_shape,
                                 .page_items = KUBE_BULK_PAGE_ITEMS,
                                 .page_timeout_ms = sweep->audit->timeout_ms,
                                 .visit = keep_node,
                                 .context = sweep->nodes};
        sweep->nodes_unread =
            kube_list(sweep->audit->client, &ref, &list, NULL, &sweep->nodes_error) != KUBE_OK;
        struct error ignored;

        ref = (struct object_key){NODE_POOL_GROUP, .kind = NODE_POOL_KIND};
        list.shape = node_pool_shape;
        list.visit = keep_pool;
        kube_list(sweep->audit->client, &ref, &list, NULL, &ignored);
    }
    return sweep->nodes_unread ? NULL : sweep->nodes;
}

/* Once, with the first finding that they bear on. */
static void report_unread_nodes(struct sweep *sweep, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count && !sweep->told_of_nodes; i++) {
        if (impact_applies(sweep->audit->config, &findings->items[i]) && get_nodes(sweep) == NULL) {
            AUTO_FREE char *message = text_format("the nodes that drift affects are unknown: %s",
                                                  sweep->nodes_error.message);

            report_add_unread(sweep->report, findings->items[i].rule, "Node", NULL, message);
            sweep->told_of_nodes = true;
        }
    }
}

/* The object is NULL if only the controller's state still knows it. */
static void judge(struct sweep *sweep, const struct lookup_key *key, const json_object *object)
{
    const struct cluster_audit *audit = sweep->audit;
    AUTO_FREE char *name = lookup_key_print(key);
    AUTO_RECORD struct record record = record_parse(audit->config, state_get(audit->state, name));
    struct stored_links stored = {audit->state, {cluster_owners_get, &sweep->owners}};
    struct lookup lookup = {stored_links_get, &stored};
    AUTO_JUDGEMENT struct judgement judgement = {.subject = {.config = audit->config,
                                                             .lookup = &lookup,
                                                             .nodes = {get_nodes, .context = sweep},
                                                             .now = time(NULL),
                                                             .secret_key = audit->secret_key}};

    judgement_make(&judgement, key, object, &record, false);
    if (audit->visit != NULL && !judgement.deleted) {
        audit->visit(audit->context, &judgement.subject);
    } else if (audit->visit == NULL && !judgement.forgotten) {
        AUTO_FREE char *waits_for =
            audit->plans && judgement.findings.count > 0 && kind_is(sweep->kind, KIND_WORKLOAD)
                ? rollouts_obstacle_new(audit->config, audit->state, name)
                : NULL;
        struct source source = {.kubectl = audit->kubectl,
                                .waits_for = waits_for,
                                .history = audit->plans ? &record.repair : NULL,
                                .deleted = judgement.deleted};

        impact_weigh(&judgement.subject, &judgement.findings, ALL_RULES);
        report_unread_nodes(sweep, &judgement.findings);
        report_add(sweep->report, &judgement.subject, &judgement.findings, &source);
    }
    table_remove(&sweep->unseen, name);
}

static void judge_listed(struct sweep *sweep, const char *prefix)
{
    AUTO(table_done) struct table listed = {0};

    /* Judging adds to the inventory. */
    TABLE_EACH (row, &sweep->owners.objects.texts) {
        if (text_starts_with(row.key, prefix)) {
            table_put(&listed, row.key, NULL);
        }
    }
    TABLE_EACH (row, &listed) {
        AUTO_JSON json_object *object =
            build_tree(table_get(&sweep->owners.objects.texts, row.key));
        AUTO_FREE char *text = text_copy(row.key);
        struct lookup_key key = lookup_key_split(text);

        judge(sweep, &key, object);
        if (sweep->report->objects % PROGRESS_EVERY == 0) {
            show_progress(sweep);
        }
    }
}

static void sweep_kind(struct sweep *sweep, rule_set rules)
{
    const struct cluster_audit *audit = sweep->audit;
    struct object_key ref = {sweep->kind->group, "v1", sweep->kind->name, audit->namespace, NULL};
    struct error err;

    AUTO_FREE char *prefix =
        text_format("%s/%s/%s%s", ref.group, ref.kind, text_or(ref.namespace, ""),
                    ref.namespace != NULL ? "/" : "");
    table_done(&sweep->unseen);
    state_list(audit->state, prefix, &sweep->unseen);
    show_progress(sweep);
    if (cluster_owners_list(&sweep->owners, sweep->kind, &err)) {
        judge_listed(sweep, prefix);
        TABLE_EACH (row, &sweep->unseen) {
            AUTO_FREE char *text = text_copy(row.key);
            struct lookup_key key = lookup_key_split(text);

            judge(sweep, &key, NULL);
        }
        return;
    }
    AUTO_FREE char *message = text_format("cannot list %ss: %s", ref.kind, err.message);
    for (size_t id = 0; id < audit->config->rule_count; id++) {
        if ((rules & RULE_BIT(id)) != 0) {
            report_add_unread(sweep->report, id, ref.kind, ref.namespace, message);
        }
    }
    report_add_error(sweep->report, NULL, 0, message);
}

/* A mistyped namespace lists as empty, which would read as clean. */
static bool check_namespace(const struct cluster_audit *audit, const char *name, struct error *err)
{
    struct object_key ref = {"", "v1", "Namespace", NULL, name};
    AUTO_JSON json_object *namespace = NULL;

    if (name != NULL && kube_get(audit->client, &ref, NULL, clock_now_ms() + audit->timeout_ms,
                                 &namespace, err) == KUBE_NOT_FOUND) {
        return error_set(err, "there is no namespace \"%s\"", name);
    }
    return true;
}

bool cluster_reach(struct kube_client *client, int64_t timeout_ms, struct error *err)
{
    struct object_key ref = {"", "v1", "Namespace", NULL, NULL};
    struct kube_resource resource;

    terminal_show_progress("Waiting for %s", kube_client_name(client));
    if (kube_resolve(client, &ref, clock_now_ms() + timeout_ms, &resource, err) == KUBE_OK) {
        return true;
    }
    return strstr(err->message, kube_client_server(client)) != NULL
               ? error_wrap(err, "cannot audit")
               : error_wrap(err, "cannot audit %s", kube_client_server(client));
}

bool cluster_audit_run(const struct cluster_audit *audit, struct report *report, struct error *err)
{
    if (!check_namespace(audit, audit->namespace, err) ||
        !check_namespace(audit, audit->state->namespace, err)) {
        return false;
    }
    struct sweep sweep = {.audit = audit,
                          .report = report,
                          .owners = cluster_owners_empty(audit->client, audit->namespace,
                                                         audit->timeout_ms, audit->config->fields)};

    for (sweep.kind = kinds; sweep.kind->name != NULL; sweep.kind++) {
        rule_set rules = rules_for(audit->config, sweep.kind, STAGE_AUDIT);
        bool is_wanted = audit->visit != NULL ? kind_is(sweep.kind, KIND_WORKLOAD) : rules != 0;

        if (is_wanted && (sweep.kind->namespaced || audit->namespace == NULL)) {
            sweep_kind(&sweep, rules);
        }
    }
    overview_add_nodes(report->overview, sweep.nodes);
    cluster_owners_done(&sweep.owners);
    table_done(&sweep.unseen);
    nodes_free(sweep.nodes);
    return true;
}
