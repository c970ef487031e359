#include "audit/files/render.h"

#include <string.h>

#include "base/path.h"
#include "base/program.h"

/* Helm prints this, and the chart's name and the template's path, before each document. */
#define SOURCE_MARK "---\n# Source: "

/* The folder is absolute, so neither program can take it for a flag or for something remote. */
static bool run(const char *const *command, const struct origin *origin,
                const json_object *arguments, struct text *out, struct report *report)
{
    AUTO_FREE char *given = path_folder_new(origin->file);
    AUTO_FREE char *folder = path_resolve_new(given);
    AUTO_JSON json_object *words = doc_array_new();
    struct error err;

    for (; *command != NULL; command++) {
        doc_append(words, doc_string_new(*command));
    }
    doc_append(words, doc_string_new(folder));
    doc_append_all(words, arguments);
    if (!program_run(words, MANIFEST_FILE_LIMIT, out, &err)) {
        origin_report_error(origin, 0, err.message, report);
        return false;
    }
    return true;
}

static void read_rendered(struct manifests *manifests, const struct origin *model, const char *file,
                          const struct text *contents, struct report *report)
{
    struct origin *origin = origins_add(&manifests->origins, file, model);

    origin->is_rendered = true;
    manifests_read(manifests, origin, contents, report);
}

/* The Chart.yaml stands in for a template that is packed in an archive. */
static char *template_new(const struct origin *chart, const char *document)
{
    AUTO_FREE char *folder = path_folder_new(chart->file);
    const char *source =
        text_starts_with(document, SOURCE_MARK) ? document + strlen(SOURCE_MARK) : "";
    const char *within = source + strcspn(source, "/\n");
    AUTO_FREE char *file = text_format("%s%.*s", folder, (int)strcspn(within, "\n"), within);

    return path_is_file(file) ? STEAL(file) : text_copy(chart->file);
}

void render_chart(struct manifests *manifests, const struct origin *origin,
                  const json_object *arguments, struct report *report)
{
    /* Helm would take the namespace from the kubeconfig, and findings would differ by machine. */
    static const char *const command[] = {"helm", "template", "--include-crds",
                                          "--namespace=default", NULL};
    AUTO_TEXT struct text output = {0};

    if (!run(command, origin, arguments, &output, report)) {
        return;
    }
    for (size_t start = 0; start < output.size;) {
        const char *next = strstr(output.data + start, "\n" SOURCE_MARK);
        size_t end = next != NULL ? (size_t)(next - output.data) + 1 : output.size;
        AUTO_TEXT struct text document = {0};

        text_append_bytes(&document, output.data + start, end - start);
        AUTO_FREE char *file = template_new(origin, document.data);
        read_rendered(manifests, origin, file, &document, report);
        start = end;
    }
}

void render_kustomization(struct manifests *manifests, const struct origin *origin,
                          const json_object *arguments, struct report *report)
{
    static const char *const command[] = {"kubectl", "kustomize", NULL};
    AUTO_TEXT struct text output = {0};

    if (run(command, origin, arguments, &output, report)) {
        read_rendered(manifests, origin, origin->file, &output, report);
    }
}
