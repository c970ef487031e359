#include "report/baseline.h"

#include <stdlib.h>

#include "base/file.h"
#include "base/path.h"
#include "report/baseline_files.h"

/* Stands for a file that has moved or gone, for standard input, and for a cluster. */
#define ANY_FILE ""

static const struct shape read_shape[] = {
    {"formatVersion", NULL},
    {"findings",
     SHAPE({"cluster", NULL}, {"rule", NULL}, {"result", NULL}, {"kind", NULL}, {"namespace", NULL},
           {"name", NULL}, {"path", NULL}, {"file", NULL}, {"line", NULL})},
    {"clusters", SHAPE({"name", NULL})},
    {0},
};

void baseline_done(struct baseline *baseline)
{
    json_object_put(baseline->counts);
    free(baseline->only_cluster);
}

/* Environments have the same objects in different files, and one's fault does not excuse another's.
 */
static char *file_new(const struct entry *entry)
{
    const char *file = text_or(entry->file, ANY_FILE);

    return path_is_file(file) ? path_resolve_new(file) : text_copy(ANY_FILE);
}

static bool check_format(const json_object *doc, struct error *err)
{
    const json_object *version = doc_at(doc, "formatVersion");

    if (doc_array_at(doc, "findings") == NULL) {
        return error_set(err, "it has no list of findings; a baseline is the output of -o json");
    }
    if (version == NULL) {
        return error_set(err, "it has no formatVersion; write the baseline again with -o json");
    }
    if (doc_int(version) != REPORT_FORMAT_VERSION) {
        return error_set(err,
                         "its formatVersion is %s, and this holdfast reads %d; upgrade, or "
                         "write the baseline again",
                         doc_print(version), REPORT_FORMAT_VERSION);
    }
    DOC_EACH_ITEM (finding, doc_at(doc, "findings")) {
        for (const char *const *key = DOC_PATH("rule", "result", "kind"); *key != NULL; key++) {
            if (doc_string_at(finding.value, *key) == NULL) {
                return error_set(err, "finding %zu has no %s", finding.index + 1, *key);
            }
        }
    }
    return true;
}

static void count_findings(const json_object *findings, const char *path, struct baseline *out)
{
    AUTO(table_done) struct table places = {.free_value = free};

    DOC_EACH_ITEM (finding, findings) {
        const char *file = doc_string_at(finding.value, "file");

        if (file != NULL && !text_equal(file, "<stdin>")) {
            table_put(&places, file, NULL);
            *(doc_at(finding.value, "line") == NULL ? &out->has_rendered : &out->has_written) =
                true;
        }
        out->names_clusters |= doc_at(finding.value, "cluster") != NULL;
    }
    out->has_lost_its_files = table_count(&places) > 0 && baseline_files_find(&places, path) == 0;
    out->counts = doc_object_new();
    DOC_EACH_ITEM (finding, findings) {
        AUTO_FREE char *identity = entry_printed_identity_new(finding.value);
        const char *written = text_or(doc_string_at(finding.value, "file"), "");
        const char *file = text_or(table_get(&places, written), ANY_FILE);
        json_object *files = doc_ensure_object(out->counts, identity);

        doc_set_int(files, file, doc_int_at(files, file) + 1);
    }
}

/* NULL unless the list has just one. */
static const char *only_cluster_at(const json_object *clusters)
{
    return doc_count(clusters) == 1 ? doc_string_at(doc_item(clusters, 0), "name") : NULL;
}

bool baseline_read(const char *path, struct baseline *out, struct error *err)
{
    AUTO_TEXT struct text contents = {0};
    AUTO_JSON json_object *doc = NULL;

    if (!file_read(path, BASELINE_FILE_LIMIT, &contents, err)) {
        return false;
    }
    if (contents.size == 0) {
        return error_set(err, "%s: it is empty; is this run's output redirected to it?", path);
    }
    if (!skim_parse(contents.data, contents.size, read_shape, &doc, err)) {
        return error_wrap(err, "%s: not the output of -o json, in UTF-8", path);
    }
    if (!check_format(doc, err)) {
        return error_wrap(err, "%s", path);
    }
    count_findings(doc_at(doc, "findings"), path, out);
    out->only_cluster = text_copy(only_cluster_at(doc_at(doc, "clusters")));
    return true;
}

static bool take(json_object *files, const char *file)
{
    int64_t left = doc_int_at(files, file);

    if (left > 0) {
        doc_set_int(files, file, left - 1);
    }
    return left > 0;
}

/* A finding names its cluster only where there are several. */
static void discount(struct report *report, const struct entry *entry)
{
    bool is_violation = entry->result == FINDING_VIOLATION;
    const char *key = is_violation ? "violations" : "unknowns";

    report->known++;
    *(is_violation ? &report->violations : &report->unknowns) -= 1;
    DOC_EACH_ITEM (cluster, report->clusters) {
        if (entry->cluster == NULL ||
            text_equal(entry->cluster, doc_string_at(cluster.value, "name"))) {
            doc_set_int(cluster.value, key, doc_int_at(cluster.value, key) - 1);
        }
    }
}

/* As the baseline's run would have had it: with the cluster's name only where there were several.
 */
static char *identity_new(const struct baseline *baseline, const struct report *report,
                          const struct entry *entry)
{
    const char *cluster = text_or(entry->cluster, only_cluster_at(report->clusters));

    if (baseline->names_clusters) {
        return entry_identity_new(entry, cluster);
    }
    return entry_identity_new(entry,
                              text_equal(cluster, baseline->only_cluster) ? NULL : entry->cluster);
}

void baseline_apply(const struct baseline *baseline, struct report *report)
{
    AUTO_JSON json_object *left = doc_copy(baseline->counts);

    report->has_baseline = true;
    for (size_t i = 0; i < report->finding_count; i++) {
        struct entry *entry = &report->findings[i];
        AUTO_FREE char *identity = identity_new(baseline, report, entry);
        AUTO_FREE char *file = file_new(entry);

        entry->is_known =
            take(doc_at(left, identity), file) || take(doc_at(left, identity), ANY_FILE);
        if (entry->is_known) {
            discount(report, entry);
        }
    }
}

const char *baseline_caveat(const struct baseline *baseline, const struct report *report,
                            bool renders)
{
    if (baseline->has_lost_its_files && report->known > 0) {
        return "none of the baseline's files is there, so they count as moved; run in the folder "
               "where it was written, or write it again";
    }
    ARRAY_EACH (entry, report->findings, report->finding_count) {
        bool is_rendered = entry->file != NULL && entry->line == 0;

        if (!entry->is_known && !renders && baseline->has_rendered) {
            return "the baseline was written with --render, so its findings are in other files; "
                   "add --render, or write a baseline without it";
        }
        if (!entry->is_known && is_rendered && baseline->has_written && !baseline->has_rendered) {
            return "the baseline has no rendered finding; if it was written without --render, "
                   "write it again with it";
        }
    }
    return NULL;
}
