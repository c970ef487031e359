#include "model/node_traits.h"

static const struct trait_label labels[] = {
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

    while (at + 1 < ARRAY_LEN(labels) && labels[at].trait != trait) {
        at++;
    }
    return &labels[at];
}

node_traits node_traits_of(const json_object *node)
{
    node_traits traits = 0;

    DOC_EACH_MEMBER (label, doc_at(node, "metadata", "labels")) {
        for (size_t i = 0; i < ARRAY_LEN(labels); i++) {
            if (text_matches(labels[i].key, label.key) &&
                text_matches(labels[i].value, text_or(doc_string(label.value), ""))) {
                traits |= labels[i].trait;
            }
        }
    }
    return traits;
}
