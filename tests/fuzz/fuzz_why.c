/* The input is a file for `holdfast why`, which is asked about each of its first objects, and about
 * its first node. The same is asked of what `holdfast wait` decides by. */
#include "audit/why/arrival.h"

#include <stdlib.h>

#include "audit/why/explain.h"
#include "audit/why/target.h"
#include "tests/fuzz/fuzz.h"
#include "tests/fuzz/scene.h"

enum {
    MOST_ASKED = 4
};

static void ask(const struct scene *scene, const json_object *named, const char *node)
{
    struct cluster_audit audit = {.config = scene->config, .kubectl = "kubectl"};
    AUTO(inquiry_done) struct inquiry inquiry = {&audit, .objects = &scene->manifests.objects};
    AUTO_FREE char *operand =
        text_format("%s/%s", text_or(doc_string_at(named, "kind"), ""), object_name(named));
    AUTO_JSON json_object *object = NULL;
    AUTO_FREE char *text = NULL;
    size_t size = 0;
    struct error err = {""};

    if (!target_find(&inquiry, operand, object_namespace(named), &object, &err)) {
        fuzz_expect(err.message[0] != '\0', "an error has no message");
        return;
    }
    inquiry_start(&inquiry, object);
    explain(&inquiry, object, node);
    AUTO_JSON json_object *document = steps_document_new(&inquiry.explanation, operand);
    FILE *out = memory_check(open_memstream(&text, &size));
    steps_print(document, out);
    fclose(out);
    fuzz_expect_printable(text);
    free(arrival_of(&inquiry, object, ARRIVAL_PATIENCE_S).awaited);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO(scene_done) struct scene scene = {0};
    const struct packed_list *objects = &scene.manifests.objects;
    AUTO_JSON json_object *node = NULL;

    scene_read(&scene, data, size);
    for (size_t i = 0; i < objects->count && node == NULL; i++) {
        AUTO_JSON json_object *object = skim_tree_new(objects->items[i]->text);

        node = text_equal(doc_string_at(object, "kind"), "Node") ? STEAL(object) : NULL;
    }
    for (size_t i = 0; i < objects->count && i < MOST_ASKED; i++) {
        AUTO_JSON json_object *object = skim_tree_new(objects->items[i]->text);

        ask(&scene, object, node != NULL && size % 2 == 0 ? object_name(node) : NULL);
    }
    return 0;
}
