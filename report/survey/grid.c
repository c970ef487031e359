#include "report/survey/grid.h"

#include "base/json/skim.h"
#include "policy/evaluate.h"
#include "policy/impact.h"
#include "report/exceptions.h"
#include "report/survey/pools.h"

enum {
    /* Each is tried on every node. */
    MOST_SELECTED_KEYS = 30
};

/* How a DaemonSet stands with a node. page.js has the words for these. */
enum state {
    UNSELECTED = 'n',
    RUNNING = 'r',
    TAINTED = 't',
    UNFIT = 'u', /* it gets a pod, which cannot run there */
    MISSING = 'm',
    PERHAPS_MISSING = 'p',
    SURPLUS = 'x',
    EXEMPT_MISSING = 'e',
    EXEMPT_SURPLUS = 's',
};

void grid_done(struct grid *grid)
{
    json_object_put(grid->rows);
    json_object_put(grid->selected_keys);
    json_object_put(grid->document);
}

static void count_key(struct grid *grid, const char *key)
{
    if (key != NULL) {
        doc_set_int(grid->selected_keys, key, doc_int_at(grid->selected_keys, key) + 1);
    }
}

static void count_keys(struct grid *grid, const struct needs *needs)
{
    DOC_EACH_MEMBER (selector, needs->imposed) {
        DOC_EACH_MEMBER (label, selector.value) {
            count_key(grid, label.key);
        }
    }
    DOC_EACH_MEMBER (label, doc_at(needs->spec, "nodeSelector")) {
        count_key(grid, label.key);
    }
    DOC_EACH_ITEM (term, doc_at(scheduling_required_affinity(needs->spec), "nodeSelectorTerms")) {
        DOC_EACH_ITEM (requirement, doc_at(term.value, "matchExpressions")) {
            count_key(grid, doc_string_at(requirement.value, "key"));
        }
    }
}

/* One row in the making. Each step paints over those before it. */
struct painting {
    struct grid *grid;
    const struct subject *subject;
    const struct nodes *nodes;
    struct node_set running;
    char *states;
};

static void paint_obstacles(const struct painting *painting, const struct needs *needs)
{
    AUTO_JSON json_object *spec = doc_shallow_copy(needs->spec);

    doc_set(spec, "tolerations", skim_tree_new("[{\"operator\":\"Exists\"}]"));
    AUTO_NODE_SET struct node_set selected =
        nodes_running(painting->nodes, &(struct needs){spec, .is_daemon = true});

    for (size_t at = 0; node_set_seek(&selected, &at); at++) {
        const struct node *node = nodes_at(painting->nodes, at);

        if (node_set_has(&painting->running, at)) {
            painting->states[at] = fit_unfitness(needs, node->class) != NULL ? UNFIT : RUNNING;
        } else if (doc_is_empty(needs->imposed)) {
            painting->states[at] = TAINTED;
        } else {
            enum obstacle_kind kind = fit_obstacle(needs, node, NULL, OBSTACLES_TO_PLACING).kind;

            painting->states[at] = (char)(kind == OBSTACLE_NONE    ? UNFIT
                                          : kind == OBSTACLE_TAINT ? TAINTED
                                                                   : UNSELECTED);
        }
    }
}

static void paint_change(const struct painting *painting, const json_object *changed,
                         enum state gained, enum state lost)
{
    const struct subject *subject = painting->subject;
    AUTO_NEEDS struct needs needs = subject_needs(subject, kind_pod(subject->kind, changed));
    AUTO_NODE_SET struct node_set wanted = nodes_running(painting->nodes, &needs);

    count_keys(painting->grid, &needs);
    for (size_t at = 0; node_set_seek(&wanted, &at); at++) {
        if (!node_set_has(&painting->running, at)) {
            painting->states[at] = (char)gained;
        }
    }
    for (size_t at = 0; node_set_seek(&painting->running, &at); at++) {
        if (!node_set_has(&wanted, at)) {
            painting->states[at] = (char)lost;
        }
    }
}

/* What these rules would find, were it not exempt from them. */
static void paint_exemptions(const struct painting *painting, rule_set exempt)
{
    struct subject bare = *painting->subject;
    AUTO_JSON json_object *copy = doc_copy(bare.object);
    AUTO_FINDINGS struct findings findings = {0};
    struct overridden overridden = {.rules = ALL_RULES};

    for (size_t id = 0; id < bare.config->rule_count; id++) {
        overridden.settings[id] = subject_settings(&bare, id);
        overridden.settings[id].mode = (exempt & RULE_BIT(id)) != 0 ? MODE_WARN : MODE_IGNORE;
    }
    if (object_annotation(copy, IGNORE_ANNOTATION) != NULL) {
        json_object_object_del(doc_at(copy, "metadata", "annotations"), IGNORE_ANNOTATION);
    }
    bare.object = copy;
    bare.overridden = &overridden;
    rules_evaluate(&bare, STAGE_AUDIT, &findings);
    for (size_t id = 0; id < bare.config->rule_count; id++) {
        if (findings_count(&findings, id, FINDING_VIOLATION) > 0) {
            AUTO_JSON json_object *fixed = impact_fixed_new(&bare, &findings, id);

            paint_change(painting, fixed, EXEMPT_MISSING, EXEMPT_SURPLUS);
        }
    }
}

static void paint_findings(const struct painting *painting, const struct findings *findings)
{
    struct subject subject = *painting->subject;
    size_t impacts = 0;

    for (size_t i = 0; i < findings->count; i++) {
        impacts += findings->items[i].impact != NULL;
    }
    /* A node may need two rules' fixes, and then be in the impact of neither. */
    if (impacts > 1) {
        AUTO_JSON json_object *fixed = doc_copy(subject.object);

        subject.object = fixed;
        json_object_put(rules_fix(&subject, fixed, ALL_RULES, FIX_SUGGESTED));
        paint_change(painting, fixed, MISSING, SURPLUS);
    }
    for (enum severity severity = SEVERITY_LOW; severity <= SEVERITY_HIGH; severity++) {
        ARRAY_EACH (finding, findings->items, findings->count) {
            if (finding->severity == severity && !doc_is_empty(finding->impact)) {
                AUTO_JSON json_object *fixed =
                    impact_fixed_new(painting->subject, findings, finding->rule);

                paint_change(painting, fixed, severity == SEVERITY_HIGH ? MISSING : PERHAPS_MISSING,
                             SURPLUS);
            }
        }
    }
}

/* Of the rules that say where it belongs. Notes them in the entry, and whether one could not tell.
 */
static rule_set note_gaps(const struct subject *subject, const struct findings *findings,
                          json_object *entry)
{
    const struct config *config = subject->config;
    rule_set exempt = 0;

    for (size_t id = 0; id < config->rule_count; id++) {
        if (config->rules[id]->lacking_nodes == NULL) {
            continue;
        }
        if ((config->left_out & RULE_BIT(id)) != 0 ||
            findings_count(findings, id, FINDING_UNKNOWN) > 0 ||
            (config->rules[id]->linked_fields != 0 && impact_of(findings, id) == NULL &&
             findings_count(findings, id, FINDING_VIOLATION) > 0)) {
            doc_set_bool(entry, "unsure", true);
        } else if (exceptions_exempt(subject, id)) {
            doc_append(doc_ensure_array(entry, "exempt"), doc_string_new(config->rules[id]->name));
            exempt |= RULE_BIT(id);
        }
    }
    return exempt;
}

void grid_add(struct grid *grid, const struct subject *subject, const struct findings *findings)
{
    struct nodes *nodes = kind_is(subject->kind, KIND_PER_NODE) ? subject_nodes(subject) : NULL;

    if (nodes == NULL || nodes_count(nodes) == 0 || doc_object(subject_pod(subject)) == NULL) {
        return;
    }
    AUTO_NEEDS struct needs needs = subject_needs(subject, subject_pod(subject));
    AUTO_FREE char *states = memory_new(nodes_position_count(nodes) + 1);
    struct painting painting = {grid, subject, nodes, nodes_running(nodes, &needs), states};
    json_object *row = doc_object_new();
    rule_set exempt = note_gaps(subject, findings, row);

    if (grid->rows == NULL) {
        *grid = (struct grid){doc_array_new(), .selected_keys = doc_object_new()};
    }
    count_keys(grid, &needs);
    memset(states, UNSELECTED, nodes_position_count(nodes));
    paint_obstacles(&painting, &needs);
    if (exempt != 0) {
        paint_exemptions(&painting, exempt);
    }
    paint_findings(&painting, findings);
    node_set_done(&painting.running);
    doc_set_string(row, "namespace", text_or(subject->namespace, ""));
    doc_set_string(row, "name", object_name(subject->object));
    doc_set_string(row, "states", states);
    doc_append(grid->rows, row);
}

/* The most used first. */
static json_object *selected_keys_new(const struct grid *grid)
{
    AUTO_JSON json_object *left = doc_copy(grid->selected_keys);
    json_object *keys = doc_array_new();

    while (!doc_is_empty(left) && doc_count(keys) < MOST_SELECTED_KEYS) {
        const char *most = NULL;

        DOC_EACH_MEMBER (key, left) {
            if (most == NULL || doc_int(key.value) > doc_int_at(left, most)) {
                most = key.key;
            }
        }
        doc_append(keys, doc_string_new(most));
        json_object_object_del(left, most);
    }
    return keys;
}

static void finish_row(json_object *row, const struct pools *pools)
{
    const char *states = doc_string_at(row, "states");
    AUTO_TEXT struct text runs = {0};

    for (size_t start = 0, end = 1; end <= pools->node_count; end++) {
        char state = states[pools->positions[start]];

        if (end == pools->node_count || states[pools->positions[end]] != state) {
            text_printf(&runs, "%zu%c", end - start, state);
            start = end;
        }
    }
    doc_set_string(row, "states", text_string(&runs));
}

void grid_finish(struct grid *grid, const struct nodes *nodes)
{
    if (grid->rows == NULL) {
        return;
    }
    AUTO_JSON json_object *keys = selected_keys_new(grid);
    AUTO(pools_done) struct pools pools = pools_of(nodes, keys);

    DOC_EACH_ITEM (row, grid->rows) {
        finish_row(row.value, &pools);
    }
    grid->document = doc_object_new();
    doc_set(grid->document, "daemonSets", doc_share(grid->rows));
    doc_set(grid->document, "pools", doc_share(pools.descriptions));
}
