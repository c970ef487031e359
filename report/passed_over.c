#include "report/passed_over.h"

enum {
    MOST_NAMED_FILES = 3
};

static const struct {
    const char *name;
    const char *one;
    const char *many;
    const char *remark;
    bool hides_objects;
} reasons[] = {
    [PASSED_HELM_TEMPLATE] = {"helmTemplate", "Helm template", "Helm templates",
                              "check --render on the chart's folder runs helm", true},
    [PASSED_KUSTOMIZE_PATCH] = {"kustomizePatch", "Kustomize patch", "Kustomize patches",
                                "check --render on the kustomization's folder runs kubectl", true},
    [PASSED_HELM_RELEASE] = {"helmRelease", "Helm release", "Helm releases",
                             "to check what one installs, pipe helm template into check", true},
    [PASSED_APPLICATION] = {"application", "Argo CD or Flux application",
                            "Argo CD or Flux applications",
                            "what one installs is checked only if it is in the input too", true},
    [PASSED_HELM_CHART] = {"helmChart", "Helm chart", "Helm charts",
                           "check --render runs helm on it", true},
    [PASSED_KUSTOMIZATION] = {"kustomization", "kustomization with unchecked inputs",
                              "kustomizations with unchecked inputs",
                              "check --render runs kubectl on it", true},
    [PASSED_EXCLUDED] = {"excluded", "excluded input", "excluded inputs",
                         "--exclude matches all of it", true},
    [PASSED_KUSTOMIZE_DATA] = {"kustomizeData", "data file of a kustomization",
                               "data files of kustomizations", "no manifest", false},
    [PASSED_COMMENTED_JSON] = {"commentedJson", "JSON file with comments",
                               "JSON files with comments", "no manifest", false},
    [PASSED_UNREADABLE] = {"unreadable", "error in a related file", "errors in related files",
                           "name the file to have it fail the check", false},
    [PASSED_UNLISTED] = {"unlisted", "kind", "kinds", "all other kinds are audited", false},
};

json_object *passed_over_entry_new(enum passed_over_reason reason, const char *detail)
{
    json_object *entry = doc_object_new();
    AUTO_FREE char *message =
        text_format("%s (%s)", text_or(detail, reasons[reason].one), reasons[reason].remark);

    doc_set_string(entry, "reason", reasons[reason].name);
    doc_set_string(entry, "message", message);
    return entry;
}

bool passed_over_is(const json_object *entry, enum passed_over_reason reason)
{
    return text_equal(doc_string_at(entry, "reason"), reasons[reason].name);
}

static size_t count_of(const json_object *list, enum passed_over_reason reason)
{
    size_t count = 0;

    DOC_EACH_ITEM (entry, list) {
        count += passed_over_is(entry.value, reason);
    }
    return count;
}

bool passed_over_hides_objects(const json_object *list)
{
    for (enum passed_over_reason reason = 0; reason < ARRAY_LEN(reasons); reason++) {
        if (reasons[reason].hides_objects && count_of(list, reason) > 0) {
            return true;
        }
    }
    return false;
}

static void print_reason(const json_object *list, enum passed_over_reason reason, size_t count,
                         FILE *out)
{
    const char *last_file = NULL;
    size_t files = 0;

    fprintf(out, "  %zu %s (%s), in\n", count,
            count == 1 ? reasons[reason].one : reasons[reason].many, reasons[reason].remark);
    DOC_EACH_ITEM (entry, list) {
        const char *file = doc_string_at(entry.value, "file");

        if (passed_over_is(entry.value, reason) && !text_equal(file, last_file)) {
            last_file = file;
            if (files++ < MOST_NAMED_FILES) {
                fprintf(out, "    %s\n", file);
            }
        }
    }
    if (files > MOST_NAMED_FILES) {
        fprintf(out, "    and %zu more; -o json lists them all\n", files - MOST_NAMED_FILES);
    }
}

void passed_over_print(const json_object *list, FILE *out)
{
    if (doc_is_empty(list)) {
        return;
    }
    fputs("Passed over:\n", out);
    for (enum passed_over_reason reason = 0; reason < ARRAY_LEN(reasons); reason++) {
        size_t count = count_of(list, reason);

        if (count > 0 && reason != PASSED_UNLISTED) {
            print_reason(list, reason, count, out);
        }
    }
    DOC_EACH_ITEM (entry, list) {
        if (passed_over_is(entry.value, PASSED_UNLISTED)) {
            fprintf(out, "  %s\n", doc_string_at(entry.value, "message"));
        }
    }
    fputc('\n', out);
}
