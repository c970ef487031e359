#include "tests/fuzz/scene.h"

#include <string.h>

#include "policy/rules/table.h"
#include "report/format.h"
#include "tests/fuzz/fuzz.h"

void scene_read(struct scene *scene, const uint8_t *data, size_t size)
{
    const struct packed_list *objects = &scene->manifests.objects;
    const struct origin *origin =
        origins_add(&scene->manifests.origins, "input.yaml", &(struct origin){0});
    AUTO_TEXT struct text contents = {0}; /* which the reader changes */
    struct error ignored;

    text_append_bytes(&scene->input, (const char *)data, size);
    text_append_bytes(&contents, (const char *)data, size);
    manifests_read(&scene->manifests, origin, &contents, &scene->report);
    for (size_t i = 0; i < objects->count && scene->setup == NULL; i++) {
        const char *text = objects->items[i]->text;

        scene->setup = strstr(text, "\"kind\":\"Setup\"") != NULL ? skim_tree_new(text) : NULL;
    }
    if (doc_at(scene->setup, "config") != NULL) {
        config_parse(doc_at(scene->setup, "config"), all_rules, &scene->own_config, &ignored);
    }
    scene->config = scene->own_config != NULL ? scene->own_config : fuzz_config();
    scene->report.config = scene->config;
    scene->report.overviews = doc_array_new();
}

void scene_done(struct scene *scene)
{
    report_done(&scene->report);
    config_free(scene->own_config);
    json_object_put(scene->setup);
    manifests_done(&scene->manifests);
    text_done(&scene->input);
}

void scene_print_report(struct scene *scene)
{
    AUTO_FREE char *text = NULL;
    AUTO_JSON json_object *doc = NULL;
    size_t size = 0;
    FILE *out = memory_check(open_memstream(&text, &size));
    struct error err = {""};

    (scene->input.size % 2 == 0 ? format_json : format_sarif)(&scene->report, out);
    fflush(out);
    fuzz_expect(doc_parse(text, size, &doc, &err), "%s, in:\n%s", err.message, text);
    format_text(&scene->report, out);
    if (scene->input.size % 8 == 0) {
        doc_append(scene->report.overviews, report_overview_new(&scene->report));
        format_html(&scene->report, out);
    }
    fclose(out);
    fuzz_expect_printable(text);
}
