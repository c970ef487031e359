#include "model/node_pool.h"

#include <stdlib.h>

#include "model/scheduling.h"

const struct shape node_pool_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"resourceVersion", NULL})},
    {"spec", SHAPE({"template", NULL})},
    {0},
};

struct node_pool *node_pool_new(const json_object *object)
{
    AUTO_JSON json_object *template = doc_copy(doc_at(object, "spec", "template"));
    const json_object *startup_taints = doc_array_at(template, "spec", "startupTaints");
    struct node_pool *pool = memory_new(sizeof *pool);

    pool->node = doc_object_new();
    json_object *labels = doc_shallow_copy(doc_at(template, "metadata", "labels"));
    doc_set(doc_ensure_object(pool->node, "metadata"), "labels", labels);
    doc_set_string(labels, NODE_POOL_GROUP "/nodepool", object_name(object));
    DOC_EACH_ITEM (requirement, doc_at(template, "spec", "requirements")) {
        const json_object *values = doc_at(requirement.value, "values");

        if (text_equal(doc_string_at(requirement.value, "operator"), "In") &&
            doc_count(values) == 1) {
            doc_set_string(labels, text_or(doc_string_at(requirement.value, "key"), ""),
                           doc_string(doc_item(values, 0)));
        }
    }
    json_object *taints = doc_ensure_array(doc_ensure_object(pool->node, "spec"), "taints");
    doc_append_all(taints, doc_array_at(template, "spec", "taints"));
    doc_append_all(taints, startup_taints);
    pool->startup_taint_count = doc_count(startup_taints);
    pool->class = node_class_of(pool->node);
    return pool;
}

void node_pool_free(void *pool)
{
    node_class_done(&((struct node_pool *)pool)->class);
    json_object_put(((struct node_pool *)pool)->node);
    free(pool);
}

/* A label that the pool leaves open may come from the cloud, or from a program on the node. */
static bool may_meet(const struct node_pool *pool, const json_object *term)
{
    DOC_EACH_ITEM (expression, doc_at(term, "matchExpressions")) {
        const char *value =
            object_label(pool->node, text_or(doc_string_at(expression.value, "key"), ""));

        if (value != NULL && !scheduling_satisfies(expression.value, value)) {
            return false;
        }
    }
    return true;
}

bool node_pool_may_serve(const struct node_pool *pool, const json_object *pod_spec)
{
    const json_object *terms = doc_at(scheduling_required_affinity(pod_spec), "nodeSelectorTerms");
    bool may_serve = doc_is_empty(terms);

    DOC_EACH_ITEM (term, terms) {
        may_serve |= may_meet(pool, term.value);
    }
    DOC_EACH_MEMBER (label, doc_at(pod_spec, "nodeSelector")) {
        const char *value = object_label(pool->node, label.key);

        may_serve &= value == NULL || text_equal(value, doc_string(label.value));
    }
    return may_serve && text_is_empty(doc_string_at(pod_spec, "nodeName"));
}

bool node_pool_starts_with(const struct node_pool *pool, const char *taint_key)
{
    for (size_t i = 1; i <= pool->startup_taint_count; i++) {
        if (text_equal(pool->class.taints[pool->class.taint_count - i].key, taint_key)) {
            return true;
        }
    }
    return false;
}
