#include "audit/files/files.h"

#include <errno.h>
#include <fcntl.h>
#include <strings.h>
#include <unistd.h>

#include "audit/files/commented_json.h"
#include "audit/files/exclusion.h"
#include "audit/files/folder.h"
#include "audit/files/render_plan.h"
#include "audit/files/unrendered.h"
#include "base/file.h"
#include "base/path.h"

/* A chart's files/ are often templates too, by way of `tpl`. */
static const char *const template_places[] = {"templates/*", "files/*", NULL};
static const char *const values_places[] = {"values*.y*ml", "ci/*", NULL};

static bool load(const struct origin *origin, struct text *out, struct report *report)
{
    int descriptor =
        origin->is_piped ? dup(STDIN_FILENO) : open(origin->file, O_RDONLY | O_CLOEXEC);
    struct error err;

    if (descriptor < 0) {
        origin_report_error(origin, 0, strerror(errno), report);
        return false;
    }
    bool is_whole = file_read_descriptor(descriptor, MANIFEST_FILE_LIMIT, out, &err);
    close(descriptor);
    if (!is_whole) {
        origin_report_error(origin, 0, err.message, report);
        return false;
    }
    /* In a pipeline, this is all that a failed helm or kustomize leaves to see. */
    if (origin->is_piped && out->size == 0) {
        origin_report_error(origin, 0, "it is empty; did the command that feeds it fail?", report);
    }
    return true;
}

/* False if it is no such file. */
static bool read_commented_json(const struct origin *origin, const struct text *contents,
                                struct report *report)
{
    bool is_json = strcasecmp(text_or(strrchr(origin->file, '.'), ""), ".json") == 0;
    size_t line = 0;
    AUTO_JSON json_object *value = is_json ? commented_json_parse(contents, &line) : NULL;

    if (manifests_are_in(value)) {
        origin_report_error(origin, line,
                            "a manifest in JSON cannot have comments; remove this one", report);
    } else if (value != NULL) {
        origin_pass_over(origin, PASSED_COMMENTED_JSON, report);
    }
    return value != NULL;
}

static void read_file(struct manifests *manifests, const struct layout *layout,
                      const struct origin *origin, struct report *report)
{
    enum kustomize_role role = layout_role(layout, origin->resolved);
    AUTO_TEXT struct text contents = {0};

    if (role == ROLE_DATA) {
        origin_pass_over(origin, PASSED_KUSTOMIZE_DATA, report);
    } else if (!load(origin, &contents, report)) {
        return;
    } else if (layout_chart_at(layout, origin->resolved, template_places) != NULL &&
               strstr(contents.data, "{{") != NULL) {
        origin_pass_over(origin, PASSED_HELM_TEMPLATE, report);
    } else if (role == ROLE_PATCH) {
        if (manifests_check_syntax(manifests, origin, &contents, report)) {
            origin_pass_over(origin, PASSED_KUSTOMIZE_PATCH, report);
        }
    } else if (role == ROLE_NONE &&
               layout_chart_at(layout, origin->resolved, values_places) != NULL) {
        /* Values may well have a key `kind`. */
        manifests_check_syntax(manifests, origin, &contents, report);
    } else if (!read_commented_json(origin, &contents, report)) {
        manifests_read(manifests, origin, &contents, report);
    }
}

static void list_named(const struct file_choice *choice, struct origins *out, struct report *report)
{
    /* Overlays, and the files of a commit, stand side by side in no order. */
    bool is_ranked = !choice->renders && choice->related == NULL;

    DOC_EACH_ITEM (item, choice->paths) {
        const char *path = doc_string(item.value);
        struct origin model = {
            .operand = path, .rank = is_ranked ? item.index : 0, .is_piped = text_equal(path, "-")};

        if (model.is_piped) {
            origins_add(out, "<stdin>", &model);
        } else if (exclusion_matches(choice->excluded, path, path)) {
            report_pass_over(report, PASSED_EXCLUDED, path, 0, NULL);
        } else if (path_is_folder(path)) {
            folder_list(&model, choice->excluded, out, report);
        } else {
            origins_add(out, path, &model);
        }
    }
}

void files_read(struct manifests *manifests, const struct file_choice *choice,
                struct report *report)
{
    struct origins *files = &manifests->origins;
    AUTO(layout_done) struct layout layout = layout_empty();
    AUTO(render_plan_done) struct render_plan plan = {0};

    list_named(choice, files, report);
    if (choice->related != NULL) {
        folder_list(&(struct origin){.operand = choice->related, .is_related = true},
                    choice->excluded, files, report);
    }
    for (size_t i = 0; i < files->count; i++) {
        layout_survey(&layout, files->items[i]->resolved);
    }
    if (choice->renders) {
        render_plan_make(&plan, &layout, files, choice->excluded);
    }
    unrendered_note(files, &layout, &plan, report);
    /* Rendering adds origins of its own. */
    for (size_t i = 0, count = files->count; i < count; i++) {
        struct origin *origin = files->items[i];

        origin->is_related &= !table_has(&plan.named, origin->resolved);
        if (table_has(&plan.charts, origin->resolved)) {
            render_chart(manifests, origin, &choice->render, choice->excluded, report);
        } else if (table_has(&plan.kustomizations, origin->resolved)) {
            render_kustomization(manifests, origin, &choice->render, report);
        } else if (!table_has(&plan.covered, origin->resolved)) {
            read_file(manifests, &layout, origin, report);
        }
    }
}
