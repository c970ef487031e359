#include "audit/cluster/cluster.h"

#include "audit/cluster/listings.h"
#include "base/clock.h"
#include "base/json/skim.h"
#include "base/terminal.h"
#include "policy/evaluate.h"
#include "policy/impact.h"
#include "policy/leads.h"
#include "state/judgement.h"
#include "state/rollouts.h"

enum {
    PROGRESS_EVERY = 250
};

struct sweep {
    const struct cluster_audit *audit;
    struct report *report;
    struct listings listings;
    const struct kind *kind;
    bool told_of_nodes;
};

static void show_progress(const struct sweep *sweep)
{
    terminal_show_progress("Reading %ss; %zu objects so far in %s",
                           text_or(sweep->kind->name, "owner"), sweep->report->objects,
                           sweep->audit->client->name);
}

/* Once, with the first finding that they bear on. */
static void report_unread_nodes(struct sweep *sweep, const struct findings *findings)
{
    struct error why;

    for (size_t i = 0; i < findings->count && !sweep->told_of_nodes; i++) {
        if (impact_applies(sweep->audit->config, &findings->items[i]) &&
            listings_nodes(&sweep->listings, &why) == NULL) {
            AUTO_FREE char *message =
                text_format("the nodes that drift affects are unknown: %s", why.message);

            report_add_unread(sweep->report, findings->items[i].rule, "Node", NULL, message);
            sweep->told_of_nodes = true;
        }
    }
}

/* The object may be known only to the controller's state. */
static void judge(struct sweep *sweep, const char *name)
{
    const struct cluster_audit *audit = sweep->audit;
    AUTO_FREE char *parts = text_copy(name);
    struct object_key key = key_split(parts);
    AUTO_STORED struct stored stored = store_get(sweep->listings.store, &key);
    AUTO_RECORD struct record record = record_parse(audit->config, state_get(audit->state, name));
    AUTO_LOOKUP struct lookup lookup = {&listings_source, .context = &sweep->listings};
    AUTO_JUDGEMENT struct judgement judgement = {.subject = {.config = audit->config,
                                                             .lookup = &lookup,
                                                             .now = time(NULL),
                                                             .secret_key = audit->secret_key}};

    judgement_make(&judgement, &key, stored.object, &record, false);
    if (judgement.subject.family != NULL && judgement.family.count == 0 &&
        judgement.family.fault == NULL && judgement.family.history == NULL &&
        judgement.findings.count == 0) {
        return;
    }
    if (audit->visit != NULL && !judgement.deleted) {
        audit->visit(audit->context, &judgement.subject);
    } else if (audit->visit == NULL && !judgement.forgotten) {
        AUTO_FREE char *waits_for =
            audit->plans && judgement.findings.count > 0 && kind_rolls(sweep->kind)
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
}

static void sweep_kind(struct sweep *sweep, rule_set rules)
{
    const struct cluster_audit *audit = sweep->audit;
    struct object_key ref = kind_key(sweep->kind, audit->namespace, NULL);
    AUTO(table_done) struct table keys = {0};

    show_progress(sweep);
    const struct outcome *outcome = listings_add(&sweep->listings, &ref);
    if (outcome->is_listed) {
        store_keys(sweep->listings.store, &ref, &keys);
        state_list(audit->state, &ref, &keys);
        TABLE_EACH (row, &keys) {
            judge(sweep, row.key);
            if (sweep->report->objects % PROGRESS_EVERY == 0) {
                show_progress(sweep);
            }
        }
        return;
    }
    AUTO_FREE char *message = text_format("cannot list %ss: %s", ref.kind, outcome->why.message);
    if (sweep->kind->is_optional && outcome->is_denied) {
        report_pass_over(sweep->report, PASSED_UNLISTED, NULL, 0, message);
        return;
    }
    for (size_t id = 0; id < audit->config->rule_count; id++) {
        if ((rules & RULE_BIT(id)) != 0) {
            report_add_unread(sweep->report, id, ref.kind, ref.namespace, message);
        }
    }
    report_add_error(sweep->report, NULL, 0, message);
}

/* One whose children are all gone is known only to the controller's state. */
static void add_remembered_owners(struct sweep *sweep)
{
    const struct cluster_audit *audit = sweep->audit;
    AUTO(table_done) struct table keys = {0};

    state_list(audit->state, NULL, &keys);
    TABLE_EACH (row, &keys) {
        AUTO_FREE char *parts = text_copy(row.key);
        AUTO_JSON json_object *record = skim_tree_new(state_get(audit->state, row.key));
        struct object_key key = key_split(parts);

        key = (struct object_key){key.group, doc_string_at(record, VERSION_KEY), key.kind,
                                  .namespace = audit->namespace};
        listings_add(&sweep->listings, &key);
    }
}

static void pass_over_kind(struct sweep *sweep, const char *kind, const char *loss,
                           const struct outcome *outcome)
{
    if (outcome != NULL && !outcome->is_listed) {
        AUTO_FREE char *message =
            text_format("cannot list the kind %s, so %s: %s", kind, loss, outcome->why.message);

        report_pass_over(sweep->report, PASSED_UNLISTED, NULL, 0, message);
    }
}

/* A workload has a finding of its own where its owner cannot be read, and other children have none.
 */
static void pass_over_unlisted(struct sweep *sweep)
{
    struct listings *listings = &sweep->listings;
    AUTO_JSON json_object *named =
        leads_owner_kinds_new(listings->children, listings->children, NULL);

    TABLE_EACH (row, &listings->child_outcomes) {
        pass_over_kind(sweep, row.key, "owners are judged without it",
                       table_count(&listings->owners) > 0 ? row.value : NULL);
    }
    DOC_EACH_MEMBER (version, named) {
        AUTO_FREE char *parts = text_copy(version.key);
        struct object_key kind = key_split(parts);

        kind.namespace = listings->namespace;
        AUTO_FREE char *key = key_print(&kind);
        pass_over_kind(sweep, kind.kind, "its objects are not held against their children",
                       table_get(&listings->outcomes, key));
    }
}

static void sweep_owners(struct sweep *sweep)
{
    const struct cluster_audit *audit = sweep->audit;
    AUTO(table_done) struct table keys = {0};

    show_progress(sweep);
    add_remembered_owners(sweep);
    /* Workloads that cannot be listed are an error already. */
    if (!listings_add_families(&sweep->listings)) {
        return;
    }
    /* Verdicts may list more. */
    TABLE_EACH (row, &sweep->listings.owners) {
        AUTO_FREE char *parts = text_copy(row.key);

        if (audit->namespace == NULL || text_equal(key_split(parts).namespace, audit->namespace)) {
            table_put(&keys, row.key, NULL);
        }
    }
    TABLE_EACH (row, &keys) {
        judge(sweep, row.key);
    }
    pass_over_unlisted(sweep);
    if (sweep->listings.failure != NULL) {
        report_add_error(sweep->report, NULL, 0, sweep->listings.failure);
    }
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

    terminal_show_progress("Waiting for %s", client->name);
    if (kube_resolve(client, &ref, clock_now_ms() + timeout_ms, &resource, err) == KUBE_OK) {
        return true;
    }
    return strstr(err->message, client->server) != NULL
               ? error_wrap(err, "cannot audit")
               : error_wrap(err, "cannot audit %s", client->server);
}

bool cluster_audit_run(const struct cluster_audit *audit, struct report *report, struct error *err)
{
    if (!check_namespace(audit, audit->namespace, err) ||
        !check_namespace(audit, audit->state->namespace, err)) {
        return false;
    }
    struct sweep sweep = {audit, report,
                          .listings = {audit->config, audit->client, audit->namespace,
                                       audit->timeout_ms, .state = audit->state}};

    listings_init(&sweep.listings);
    for (sweep.kind = kinds; sweep.kind->name != NULL; sweep.kind++) {
        rule_set rules = rules_for(audit->config, sweep.kind, STAGE_AUDIT);
        bool is_wanted = audit->visit != NULL ? kind_is(sweep.kind, KIND_WORKLOAD) : rules != 0;

        if (is_wanted && (sweep.kind->namespaced || audit->namespace == NULL)) {
            sweep_kind(&sweep, rules);
        }
    }
    sweep.kind = &owner_kind;
    if (audit->visit != NULL || rules_for(audit->config, &owner_kind, STAGE_AUDIT) != 0) {
        sweep_owners(&sweep);
    }
    grid_finish(&report->grid, store_nodes(sweep.listings.store));
    listings_done(&sweep.listings);
    return true;
}
