#include "report/survey/overview.h"

#include <stdlib.h>

#include "report/survey/access.h"
#include "report/survey/grid.h"

struct overview {
    struct grid grid;
    json_object *grid_document; /* NULL with no nodes, or no DaemonSets */
    struct coverage coverage;
    char *access_note;
    json_object *parts;
};

struct overview *overview_new(void)
{
    struct overview *overview = memory_new(sizeof *overview);

    overview->parts = doc_array_new();
    return overview;
}

void overview_free(struct overview *overview)
{
    if (overview != NULL) {
        grid_done(&overview->grid);
        json_object_put(overview->grid_document);
        coverage_done(&overview->coverage);
        free(overview->access_note);
        json_object_put(overview->parts);
        free(overview);
    }
}

void overview_add(struct overview *overview, const struct subject *subject,
                  const struct findings *findings)
{
    if (kind_is(subject->kind, KIND_WORKLOAD)) {
        coverage_add(&overview->coverage, subject);
    }
    if (kind_is(subject->kind, KIND_PER_NODE)) {
        grid_add(&overview->grid, subject, findings);
    }
}

void overview_add_nodes(struct overview *overview, const struct nodes *nodes)
{
    if (overview != NULL && overview->grid.row_count > 0) {
        overview->grid_document = grid_document_new(&overview->grid, nodes);
        grid_done(&overview->grid);
    }
}

void overview_add_access(struct overview *overview, const struct config *config,
                         struct kube_client *client, int64_t timeout_ms)
{
    overview->access_note = access_survey(&overview->coverage, config, client, timeout_ms);
}

static json_object *entry_new(const struct overview *overview, const char *cluster)
{
    json_object *entry = doc_object_new();
    json_object *coverage = coverage_document_new(&overview->coverage);

    if (cluster != NULL) {
        doc_set(entry, "cluster", doc_printable_new(cluster));
    }
    if (overview->access_note != NULL) {
        doc_set(coverage, "note", doc_printable_new(overview->access_note));
    }
    doc_set(entry, "grid", doc_share(overview->grid_document));
    doc_set(entry, "coverage", coverage);
    return entry;
}

void overview_merge(struct overview *whole, const struct overview *part, const char *cluster)
{
    doc_append(whole->parts, entry_new(part, cluster));
}

json_object *overview_list_new(const struct overview *overview)
{
    json_object *list = doc_array_new();

    doc_append_all(list, overview->parts);
    if (doc_is_empty(list)) {
        doc_append(list, entry_new(overview, NULL));
    }
    return list;
}
