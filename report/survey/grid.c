#include "report/survey/grid.h"

#include <stdlib.h>

#include "policy/evaluate.h"
#include "policy/impact.h"
#include "report/survey/pools.h"

enum {
    /* Each is tried on every node. */
    MOST_SELECTED_KEYS = 30
};

struct grid_row {
    char *namespace;
    char *name;
    struct node_set running;
    struct node_set wanted;
};

void grid_done(struct grid *grid)
{
    for (size_t i = 0; i < grid->row_count; i++) {
        free(grid->rows[i].namespace);
        free(grid->rows[i].name);
        node_set_done(&grid->rows[i].running);
        node_set_done(&grid->rows[i].wanted);
    }
    free(grid->rows);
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

/* The DaemonSet as its fix would leave it. */
static json_object *fixed_new(const struct subject *subject, const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (impact_applies(subject->config, &findings->items[i])) {
            json_object *copy = doc_copy(subject->object);
            struct subject fixed = *subject;

            fixed.object = copy;
            json_object_put(rules_fix(&fixed, copy, ALL_RULES, FIX_SUGGESTED));
            return copy;
        }
    }
    return doc_share(subject->object);
}

void grid_add(struct grid *grid, const struct subject *subject, const struct findings *findings)
{
    struct nodes *nodes = kind_is(subject->kind, KIND_PER_NODE) ? subject_nodes(subject) : NULL;

    if (nodes == NULL || nodes_count(nodes) == 0) {
        return;
    }
    AUTO_JSON json_object *fixed = fixed_new(subject, findings);
    AUTO_NEEDS struct needs now = subject_needs(subject, subject_pod(subject));
    AUTO_NEEDS struct needs then = subject_needs(subject, kind_pod(subject->kind, fixed));

    if (grid->selected_keys == NULL) {
        grid->selected_keys = doc_object_new();
    }
    count_keys(grid, &now);
    count_keys(grid, &then);
    grid->rows = memory_grow(grid->rows, grid->row_count, sizeof *grid->rows);
    grid->rows[grid->row_count++] = (struct grid_row){
        text_copy(text_or(subject->namespace, "")),
        text_copy(object_name(subject->object)),
        nodes_running(nodes, &now),
        nodes_running(nodes, &then),
    };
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

static json_object *row_new(const struct grid_row *row, const struct pools *pools, size_t positions)
{
    json_object *entry = doc_object_new();
    AUTO_TEXT struct text cells = {0};
    AUTO_NODE_SET struct node_set right = node_set_empty(positions);

    node_set_unite(&right, &row->running);
    node_set_keep(&right, &row->wanted, true);
    for (size_t i = 0; i < pools->count; i++) {
        size_t in_order = node_set_count_members(&right, &pools->members[i]);

        text_printf(&cells, "%s%zu,%zu,%zu", i > 0 ? " " : "", in_order,
                    node_set_count_members(&row->wanted, &pools->members[i]) - in_order,
                    node_set_count_members(&row->running, &pools->members[i]) - in_order);
    }
    doc_set(entry, "namespace", doc_printable_new(row->namespace));
    doc_set(entry, "name", doc_printable_new(text_or(row->name, "")));
    doc_set_string(entry, "cells", text_string(&cells));
    return entry;
}

void grid_finish(struct grid *grid, const struct nodes *nodes)
{
    if (grid->row_count == 0) {
        return;
    }
    AUTO_JSON json_object *keys = selected_keys_new(grid);
    AUTO(pools_done) struct pools pools = pools_of(nodes, keys);
    json_object *document = doc_object_new();
    json_object *rows = doc_ensure_array(document, "daemonSets");

    doc_set(document, "pools", doc_share(pools.descriptions));
    for (size_t i = 0; i < grid->row_count; i++) {
        doc_append(rows, row_new(&grid->rows[i], &pools, nodes_position_count(nodes)));
    }
    grid->document = document;
}
