#include "model/node.h"

#include <stdlib.h>
#include <string.h>

#define FARGATE_KEY "eks.amazonaws.com/compute-type"

const struct shape node_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"resourceVersion", NULL}, {"labels", NULL})},
    {"spec", SHAPE({"taints", SHAPE({"key", NULL}, {"value", NULL}, {"effect", NULL})})},
    {"status", SHAPE({"allocatable", SHAPE({"cpu", NULL}, {"memory", NULL})})},
    {0},
};

const struct shape node_pool_shape[] = {
    {"metadata", SHAPE({"name", NULL}, {"resourceVersion", NULL})},
    {"spec", SHAPE({"template", NULL})},
    {0},
};

static const struct trait_label trait_labels[] = {
    {NODE_WINDOWS, "kubernetes.io/os", "windows"},
    {NODE_FARGATE, "eks.amazonaws.com/compute-type", "fargate"},
    {NODE_VIRTUAL_KUBELET, "type", "virtual-kubelet"},
    {NODE_HOSTED, "kubernetes.azure.com/hostedvm", "true"},
    {NODE_ARM64, "kubernetes.io/arch", "arm64"},
    {NODE_SANDBOX, "sandbox.gke.io/runtime", "gvisor"},
    /* No one label is on every node of EKS. */
    {NODE_ON_EKS, "eks.amazonaws.com/*", "*"},
    {NODE_ON_EKS, "alpha.eksctl.io/*", "*"},
    {NODE_ON_EKS, "karpenter.k8s.aws/*", "*"},
    {NODE_ON_EKS, "k8s.io/cloud-provider-aws", "*"},
    {NODE_ON_AKS, "kubernetes.azure.com/*", "*"},
    {NODE_ON_GKE, "cloud.google.com/gke-*", "*"},
};

const struct trait_label *node_trait_label(enum node_trait trait)
{
    size_t at = 0;

    while (at + 1 < ARRAY_LEN(trait_labels) && trait_labels[at].trait != trait) {
        at++;
    }
    return &trait_labels[at];
}

node_traits node_traits_of(const json_object *labels)
{
    node_traits traits = 0;

    DOC_EACH_MEMBER (label, labels) {
        for (size_t i = 0; i < ARRAY_LEN(trait_labels); i++) {
            if (text_matches(trait_labels[i].key, label.key) &&
                text_matches(trait_labels[i].value, text_or(doc_string(label.value), ""))) {
                traits |= trait_labels[i].trait;
            }
        }
    }
    return traits;
}

json_object *node_of_pool_new(const json_object *pool)
{
    const json_object *template = doc_at(pool, "spec", "template");
    json_object *node = object_new(NULL, NODE_POOL_KIND, NULL, object_name(pool));
    json_object *labels = doc_shallow_copy(doc_at(template, "metadata", "labels"));
    json_object *taints = doc_ensure_array(doc_ensure_object(node, "spec"), "taints");

    doc_set(doc_ensure_object(node, "metadata"), "labels", labels);
    doc_set_string(labels, NODE_POOL_GROUP "/nodepool", object_name(pool));
    DOC_EACH_ITEM (requirement, doc_at(template, "spec", "requirements")) {
        const json_object *values = doc_at(requirement.value, "values");

        if (text_equal(doc_string_at(requirement.value, "operator"), "In") &&
            doc_count(values) == 1) {
            doc_set_string(labels, text_or(doc_string_at(requirement.value, "key"), ""),
                           doc_string(doc_item(values, 0)));
        }
    }
    doc_append_all(taints, doc_array_at(template, "spec", "taints"));
    DOC_EACH_ITEM (item, doc_at(template, "spec", "startupTaints")) {
        json_object *taint = doc_shallow_copy(item.value);

        doc_set_bool(taint, "startup", true);
        doc_append(taints, taint);
    }
    return node;
}

static char *copy_at(const json_object *map, const char *key)
{
    return text_copy(text_or(doc_string_at(map, key), ""));
}

static const char *const startup_taints[] = {
    "node.kubernetes.io/not-ready",
    "node.kubernetes.io/network-unavailable",
    "node.cloudprovider.kubernetes.io/uninitialized",
    "node.cluster.x-k8s.io/uninitialized",
    "karpenter.sh/unregistered",
    "*/agent-not-ready", /* Cilium, and the CSI drivers of AWS and Azure */
    "cni.istio.io/not-ready",
    "readiness.k8s.io/*",
    "node.gardener.cloud/critical-components-not-ready",
    "startup-taint.cluster-autoscaler.kubernetes.io/*",
    "ignore-taint.cluster-autoscaler.kubernetes.io/*",
    NULL,
};

/* The others that are set only for a while. */
static const char *const passing_taints[] = {
    "node.kubernetes.io/unreachable",
    "node.kubernetes.io/out-of-service",
    "node.cloudprovider.kubernetes.io/shutdown",
    "ToBeDeletedByClusterAutoscaler",
    "status-taint.cluster-autoscaler.kubernetes.io/*",
    "karpenter.sh/disrupt*",
    "cloud.google.com/impending-node-termination",
    "aws-node-termination-handler/*",
    NULL,
};

struct node_class node_class_of(const json_object *object)
{
    const json_object *taints = doc_array_at(object, "spec", "taints");
    const char *os = text_or(object_label(object, "kubernetes.io/os"),
                             object_label(object, "beta.kubernetes.io/os"));
    node_traits traits = node_traits_of(doc_at(object, "metadata", "labels"));
    struct text id = {0};
    struct node_class class = {
        .os = text_copy(text_or(os, "")),
        .is_virtual = (traits & (NODE_FARGATE | NODE_VIRTUAL_KUBELET)) != 0,
        .traits = traits,
        .taints = memory_resize(NULL, doc_count(taints), sizeof(struct taint)),
    };

    DOC_EACH_ITEM (item, taints) {
        struct taint taint = {copy_at(item.value, "key"), copy_at(item.value, "value"),
                              .effect = copy_at(item.value, "effect")};

        taint.is_startup =
            doc_true_at(item.value, "startup") || text_matches_any(startup_taints, taint.key);
        taint.is_passing = taint.is_startup || text_matches_any(passing_taints, taint.key);
        class.is_virtual |=
            text_equal(taint.key, "virtual-kubelet.io/provider") ||
            (text_equal(taint.key, FARGATE_KEY) && text_equal(taint.value, "fargate"));
        class.taints[class.taint_count++] = taint;
        text_printf(&id, "%s=%s:%s%s\n", taint.key, taint.value, taint.effect,
                    taint.is_startup ? " at first" : "");
    }
    text_printf(&id, "%s %u", class.os, traits);
    class.id = text_steal(&id);
    return class;
}

void node_class_done(struct node_class *class)
{
    for (size_t i = 0; i < class->taint_count; i++) {
        free(class->taints[i].key);
        free(class->taints[i].value);
        free(class->taints[i].effect);
    }
    free(class->taints);
    free(class->os);
    free(class->id);
}

const struct taint *node_class_find_taint(const struct node_class *class, const struct taint *taint)
{
    ARRAY_EACH (its, class->taints, class->taint_count) {
        if (text_equal(its->key, taint->key) && text_equal(its->value, taint->value) &&
            text_equal(its->effect, taint->effect)) {
            return its;
        }
    }
    return NULL;
}

static int compare_key(const void *key, const void *label)
{
    return strcmp(key, (*(const struct node_label *const *)label)->key);
}

const char *node_label(const struct node *node, const char *key)
{
    const struct node_label *const *found =
        bsearch(key, node->labels, node->label_count, sizeof *node->labels, compare_key);

    return found != NULL ? (*found)->value : NULL;
}

bool node_label_is_os(const char *key)
{
    return text_equal(key, "kubernetes.io/os") || text_equal(key, "beta.kubernetes.io/os");
}

bool node_is_whole(const json_object *object)
{
    /* Every kubelet sets these labels. */
    return object_label(object, "kubernetes.io/os") != NULL ||
           object_label(object, "kubernetes.io/hostname") != NULL ||
           doc_at(object, "metadata", "uid") != NULL || !doc_is_empty(doc_at(object, "status"));
}

bool taint_evicts(const struct taint *taint)
{
    return text_equal(taint->effect, "NoExecute");
}
