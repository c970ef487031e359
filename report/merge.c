#include "report/merge.h"

#include "base/clock.h"

struct report report_part_of(const struct report *whole, const char *cluster)
{
    return (struct report){whole->config, .cluster = cluster,
                           .overviews = whole->overviews != NULL ? doc_array_new() : NULL};
}

void report_name_cluster(struct report *part, const char *name, const char *server,
                         const char *failure, const char *installed)
{
    AUTO_JSON json_object *cluster = doc_object_new();

    doc_set_string(cluster, "name", text_or(name, ""));
    doc_set_string(cluster, "server", text_or(server, ""));
    doc_set_string(cluster, "time", clock_format(time(NULL)).text);
    doc_set_int(cluster, "objects", (int64_t)part->objects);
    doc_set_int(cluster, "violations", (int64_t)part->violations);
    doc_set_int(cluster, "unknowns", (int64_t)part->unknowns);
    doc_set_string(cluster, "error", failure);
    doc_set_string(cluster, "installed", installed);
    part->clusters = doc_array_new();
    doc_append(part->clusters, doc_printable_copy(cluster));
}

static void merge_list(json_object **whole, const json_object *part)
{
    if (part != NULL) {
        *whole = *whole != NULL ? *whole : doc_array_new();
        doc_append_all(*whole, part);
    }
}

void report_merge(struct report *whole, struct report *part)
{
    for (size_t i = 0; i < part->finding_count; i++) {
        whole->findings =
            memory_grow(whole->findings, whole->finding_count, sizeof *whole->findings);
        whole->findings[whole->finding_count++] = part->findings[i];
    }
    part->finding_count = 0;
    merge_list(&whole->errors, part->errors);
    merge_list(&whole->passed_over, part->passed_over);
    merge_list(&whole->clusters, part->clusters);
    exceptions_merge(&whole->exceptions, whole->config, &part->exceptions, part->config,
                     part->cluster);
    lessons_merge(&whole->lessons, &part->lessons);
    if (whole->overviews != NULL) {
        doc_append(whole->overviews, report_overview_new(part));
    }
    whole->ignored_in_parts |= report_ignored_rules(part);
    whole->objects += part->objects;
    whole->violations += part->violations;
    whole->unknowns += part->unknowns;
}
