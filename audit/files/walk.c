#include "audit/files/walk.h"

#include "audit/files/manifests.h"
#include "policy/overrides.h"

static void judge(struct file_walk *walk, const struct kind *kind, json_object *object,
                  const struct source *source)
{
    json_object *metadata = doc_object_at(object, "metadata");
    json_object *inferred = kind_is(kind, KIND_WORKLOAD) && metadata != NULL &&
                                    doc_is_empty(doc_at(metadata, "ownerReferences"))
                                ? file_owners_infer(&walk->owners, object)
                                : NULL;
    AUTO(lookup_memo_done) struct lookup_memo memo = {.source = {file_owners_get, &walk->owners}};
    struct lookup lookup = {lookup_memo_get, &memo};
    struct subject subject = {
        .config = walk->config,
        .kind = kind,
        .namespace = kind->namespaced ? object_namespace(object) : NULL,
        .object = object,
        .now = time(NULL),
        .lookup = &lookup,
        .nodes = {file_owners_nodes, &walk->owners},
    };
    struct overridden overridden;

    if (inferred != NULL) {
        doc_set(metadata, "ownerReferences", inferred);
    }
    overrides_resolve(&subject, &overridden);
    walk->judge(walk, &subject, object, source);
    if (inferred != NULL) {
        json_object_object_del(metadata, "ownerReferences");
    }
}

static void visit(void *context, json_object *object, const struct source *source)
{
    struct file_walk *walk = context;

    if (kind_of(object) != NULL) {
        judge(walk, kind_of(object), object, source);
    }
    if (walk->see != NULL) {
        walk->see(walk, object, source);
    }
}

void file_walk_run(struct file_walk *walk, const json_object *paths)
{
    AUTO(files_done) struct files files = {0};

    walk->owners = file_owners_empty(walk->config);
    DOC_EACH_ITEM (path, paths) {
        files_add(&files, doc_string(path.value), walk->report);
    }
    /* An owner may follow what it owns. Reading twice keeps one document in memory at a time. */
    for (size_t i = 0; i < files.count; i++) {
        manifests_read(&files.items[i],
                       &(struct manifest_reader){file_owners_add, &walk->owners, NULL});
    }
    for (size_t i = 0; i < files.count; i++) {
        manifests_read(&files.items[i], &(struct manifest_reader){visit, walk, walk->report});
    }
    file_owners_done(&walk->owners);
}
