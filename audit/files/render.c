#include "audit/files/render.h"

#include "audit/files/exclusion.h"
#include "base/clock.h"
#include "base/path.h"
#include "base/program.h"
#include "kube/url.h"

/* Both programs echo values, which may be a Secret's, in too many wordings to list. So these are
 * the parts of an error that are known to hold none: places, and the usual causes. */
#define QUOTABLE_OF_BOTH                                                                        \
    "line [0-9]+|(did not|could not) find expected [a-z ':,-]+|mapping values are not allowed|" \
    "unknown anchor|already defined|no such file or directory|permission denied|"               \
    "unknown (shorthand )?flag: [-a-z']+"

struct renderer {
    const char *words[5];
    const char *quotable;
};

/* Helm would take the namespace from the kubeconfig, and findings would differ by machine. An
 * "execution error" is what the chart's author wrote for `required` or `fail`. */
static const struct renderer helm = {
    {"helm", "template", "--include-crds", "--namespace=default"},
    QUOTABLE_OF_BOTH
    "|execution error at .*|parse error (on|at)|"
    "[^ \"(]+/templates/[^ \":]+:[0-9:]*|<\\.Values[.[:alnum:]_]*>|nil pointer|"
    "error calling [[:alnum:]]+|cannot load [[:alpha:]]+\\.yaml|"
    "missing in charts/ directory: .*|chart\\.metadata\\..*|chart requires kubeVersion.*|"
    "values don't meet the specifications of the schema|- at '/[^']*'",
};
static const struct renderer kustomize = {
    {"kubectl", "kustomize"},
    QUOTABLE_OF_BOTH
    "|accumulating resources from '[^'?]*'|cycle detected|is not in or below|"
    "missing (metadata\\.name|Resource metadata)|trouble configuring builtin [[:alpha:]]+|"
    "already registered id: [^ ']+|no matches for Id [^ ;]+|must specify --enable-helm|"
    "invalid Kustomization|unknown field \"[[:alpha:]]+\"|cannot merge or replace",
};

/* Helm prints this, and the chart's name and the template's path, before each document. */
#define SOURCE_MARK "---\n# Source: "

/* The folder is absolute, so neither program can take it for a flag or for something remote. */
static bool run(const struct renderer *renderer, const struct origin *origin,
                const json_object *arguments, int64_t timeout_ms, struct text *out,
                struct report *report)
{
    AUTO_FREE char *given = path_folder_new(origin->file);
    AUTO_FREE char *folder = path_resolve_new(given);
    AUTO_FREE const char **words =
        memory_new((ARRAY_LEN(renderer->words) + 1 + doc_count(arguments)) * sizeof *words);
    struct program program = {(char *const *)words, MANIFEST_FILE_LIMIT,
                              .deadline_ms = clock_now_ms() + timeout_ms,
                              .quotable = renderer->quotable};
    size_t count = 0;
    struct error err;

    for (; renderer->words[count] != NULL; count++) {
        words[count] = renderer->words[count];
    }
    words[count++] = folder;
    DOC_EACH_ITEM (argument, arguments) {
        words[count++] = doc_string(argument.value);
    }
    if (program_run(&program, out, &err)) {
        return true;
    }
    AUTO_FREE char *cause = url_without_login_new(err.message, NULL);
    AUTO_FREE char *message =
        text_format("%s: %s%s", words[0], cause,
                    clock_now_ms() >= program.deadline_ms ? "; --render-timeout sets it" : "");
    origin_report_error(origin, 0, message, report);
    return false;
}

static void read_rendered(struct manifests *manifests, const struct origin *model, const char *file,
                          struct text *contents, struct report *report)
{
    struct origin *origin = origins_add(&manifests->origins, file, model);

    origin->is_rendered = true;
    manifests_read(manifests, origin, contents, report);
}

static char *template_new(const char *folder, const char *document)
{
    const char *source =
        text_starts_with(document, SOURCE_MARK) ? document + strlen(SOURCE_MARK) : "";
    const char *within = source + strcspn(source, "/\n");

    return text_format("%s%.*s", folder, (int)strcspn(within, "\n"), within);
}

void render_chart(struct manifests *manifests, const struct origin *origin,
                  const struct render_options *options, const json_object *excluded,
                  struct report *report)
{
    AUTO_TEXT struct text output = {0};
    AUTO_FREE char *folder = path_folder_new(origin->file);
    const char *operand = origin->operand != NULL && text_starts_with(folder, origin->operand)
                              ? origin->operand
                              : folder;
    size_t origin_count = manifests->origins.count;

    if (!run(&helm, origin, options->helm_arguments, options->timeout_ms, &output, report)) {
        return;
    }
    for (size_t start = 0; start < output.size;) {
        const char *next = strstr(output.data + start, "\n" SOURCE_MARK);
        size_t end = next != NULL ? (size_t)(next - output.data) + 1 : output.size;
        AUTO_TEXT struct text document = {0};

        text_append_bytes(&document, output.data + start, end - start);
        AUTO_FREE char *file = template_new(folder, document.data);
        if (!exclusion_matches(excluded, operand, file)) {
            /* The Chart.yaml stands in for a template that is packed in an archive. */
            read_rendered(manifests, origin, path_is_file(file) ? file : origin->file, &document,
                          report);
        }
        start = end;
    }
    if (output.size > 0 && manifests->origins.count == origin_count) {
        origin_pass_over(origin, PASSED_EXCLUDED, report);
    }
}

void render_kustomization(struct manifests *manifests, const struct origin *origin,
                          const struct render_options *options, struct report *report)
{
    AUTO_TEXT struct text output = {0};

    if (run(&kustomize, origin, options->kustomize_arguments, options->timeout_ms, &output,
            report)) {
        read_rendered(manifests, origin, origin->file, &output, report);
    }
}
