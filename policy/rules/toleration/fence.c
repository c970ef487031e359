#include "policy/rules/toleration/fence.h"

#include "model/tolerations.h"

#define REQUIRED "requiredDuringSchedulingIgnoredDuringExecution"

static const struct post {
    enum node_trait trait;
    node_traits needed_beside; /* 0 for every cluster */
    /* With which the platform taints such nodes, as NoSchedule. */
    const char *taint_key;
    const char *taint_value;
    const char *word;
} posts[] = {
    {NODE_WINDOWS, 0, "node.kubernetes.io/os", "windows", "windows"},
    {NODE_FARGATE, NODE_ON_EKS, "eks.amazonaws.com/compute-type", "fargate", "fargate"},
    {NODE_VIRTUAL_KUBELET, NODE_ON_AKS | NODE_VIRTUAL_KUBELET, "virtual-kubelet.io/provider",
     "azure", "virtual"},
    {NODE_HOSTED, NODE_ON_AKS, "kubernetes.azure.com/hostedvm", "true", "hosted"},
    {NODE_ARM64, NODE_ON_GKE, "kubernetes.io/arch", "arm64", "arm64"},
    {NODE_SANDBOX, NODE_ON_GKE, "sandbox.gke.io/runtime", "gvisor", "sandbox"},
};

static json_object *terms_of(const json_object *affinity)
{
    return doc_array_at(affinity, "nodeAffinity", REQUIRED, "nodeSelectorTerms");
}

static bool tolerates(const json_object *tolerations, const char *key, const char *value)
{
    return tolerations_match(
        tolerations, &(struct taint){(char *)key, (char *)value, .effect = (char *)"NoSchedule"});
}

/* Whether it says itself which values of that label it wants. */
static bool selects_by(const json_object *pod_spec, const char *key)
{
    const json_object *terms = terms_of(doc_at(pod_spec, "affinity"));
    size_t selecting = 0;

    DOC_EACH_ITEM (term, terms) {
        bool selects = false;

        DOC_EACH_ITEM (expression, doc_at(term.value, "matchExpressions")) {
            selects |= text_equal(doc_string_at(expression.value, "key"), key);
        }
        selecting += selects;
    }
    return doc_at(pod_spec, "nodeSelector", key) != NULL ||
           (selecting > 0 && selecting == doc_count(terms));
}

static bool has_its_own_say(const json_object *pod_spec, const struct post *post)
{
    const json_object *tolerations = doc_at(pod_spec, "tolerations");

    if (tolerates(tolerations, post->taint_key, post->taint_value)) {
        return true;
    }
    if (post->trait != NODE_WINDOWS) {
        return selects_by(pod_spec, node_trait_label(post->trait)->key);
    }
    /* The second is the taint that Kubernetes' own docs advise. */
    return scheduling_selects_an_os(pod_spec, true) || tolerates(tolerations, "os", "windows") ||
           text_equal(doc_string_at(pod_spec, "os", "name"), "windows");
}

node_traits fence_needed(const json_object *pod_spec, node_traits cluster)
{
    node_traits fence = 0;

    ARRAY_EACH (post, posts, ARRAY_LEN(posts)) {
        if ((post->needed_beside == 0 || (post->needed_beside & cluster) != 0) &&
            !has_its_own_say(pod_spec, post)) {
            fence |= post->trait;
        }
    }
    return fence;
}

node_traits fence_opened_by(const json_object *tolerations, node_traits fence)
{
    /* Windows nodes bear whatever taints their admins chose. */
    node_traits opened = doc_is_empty(tolerations) ? 0 : fence & NODE_WINDOWS;

    ARRAY_EACH (post, posts, ARRAY_LEN(posts)) {
        if ((post->trait & fence & ~opened) != 0 &&
            tolerates(tolerations, post->taint_key, post->taint_value)) {
            opened |= post->trait;
        }
    }
    return opened;
}

const char *fence_word(node_traits fence)
{
    size_t at = 0;

    while (at + 1 < ARRAY_LEN(posts) && (posts[at].trait & fence) == 0) {
        at++;
    }
    return posts[at].word;
}

void fence_describe(node_traits fence, struct text *out)
{
    ARRAY_EACH (post, posts, ARRAY_LEN(posts)) {
        if ((post->trait & fence) != 0) {
            fence &= ~(node_traits)post->trait;
            text_printf(out, "%s%s", post->word, fence != 0 ? ", " : "");
        }
    }
}

static bool is_marked_expression(const json_object *expression)
{
    return doc_has_string(doc_at(expression, "values"), FENCE_MARK);
}

node_traits fence_in(const json_object *affinity)
{
    node_traits fence = 0;

    DOC_EACH_ITEM (term, terms_of(affinity)) {
        DOC_EACH_ITEM (expression, doc_at(term.value, "matchExpressions")) {
            for (size_t i = 0; i < ARRAY_LEN(posts) && is_marked_expression(expression.value);
                 i++) {
                if (text_equal(doc_string_at(expression.value, "key"),
                               node_trait_label(posts[i].trait)->key)) {
                    fence |= posts[i].trait;
                }
            }
        }
    }
    return fence;
}

static void set_unless_empty(json_object *map, const char *key, json_object *owned_value)
{
    if (doc_is_empty(owned_value)) {
        json_object_put(owned_value);
        json_object_object_del(map, key);
    } else {
        doc_set(map, key, owned_value);
    }
}

static json_object *with_terms_new(const json_object *affinity, json_object *owned_terms)
{
    AUTO_JSON json_object *copy = doc_shallow_copy(affinity);
    json_object *node_affinity = doc_shallow_copy(doc_at(affinity, "nodeAffinity"));
    json_object *required = doc_object_new();

    set_unless_empty(required, "nodeSelectorTerms", owned_terms);
    set_unless_empty(node_affinity, REQUIRED, required);
    set_unless_empty(copy, "nodeAffinity", node_affinity);
    return doc_is_empty(copy) ? NULL : STEAL(copy);
}

json_object *fence_removed_new(const json_object *affinity)
{
    if (fence_in(affinity) == 0) {
        return doc_share(affinity);
    }
    json_object *terms = doc_array_new();
    DOC_EACH_ITEM (term, terms_of(affinity)) {
        AUTO_JSON json_object *copy = doc_shallow_copy(term.value);
        json_object *others = doc_array_new();

        DOC_EACH_ITEM (expression, doc_at(term.value, "matchExpressions")) {
            if (!is_marked_expression(expression.value)) {
                doc_append(others, doc_share(expression.value));
            }
        }
        set_unless_empty(copy, "matchExpressions", others);
        if (!doc_is_empty(copy) || doc_is_empty(term.value)) {
            doc_append(terms, STEAL(copy));
        }
    }
    return with_terms_new(affinity, terms);
}

static json_object *fenced_term_new(const json_object *term, node_traits fence, bool is_marked)
{
    json_object *copy = doc_object(term) != NULL ? doc_copy(term) : doc_object_new();

    ARRAY_EACH (post, posts, ARRAY_LEN(posts)) {
        if ((post->trait & fence) == 0) {
            continue;
        }
        const struct trait_label *label = node_trait_label(post->trait);
        json_object *expression = doc_object_new();

        doc_set_string(expression, "key", label->key);
        doc_set_string(expression, "operator", "NotIn");
        doc_append(doc_ensure_array(expression, "values"), doc_string_new(label->value));
        if (is_marked) {
            doc_append(doc_at(expression, "values"), doc_string_new(FENCE_MARK));
        }
        doc_append(doc_ensure_array(copy, "matchExpressions"), expression);
    }
    return copy;
}

json_object *fence_added_new(const json_object *affinity, node_traits fence, bool is_marked)
{
    if (fence == 0) {
        return doc_share(affinity);
    }
    json_object *terms = doc_array_new();
    DOC_EACH_ITEM (term, terms_of(affinity)) {
        /* An empty term selects no node, and with the fence alone it would select most. */
        bool is_empty = doc_is_empty(doc_at(term.value, "matchExpressions")) &&
                        doc_is_empty(doc_at(term.value, "matchFields"));

        doc_append(terms, fenced_term_new(term.value, is_empty ? 0 : fence, is_marked));
    }
    if (doc_is_empty(terms)) {
        doc_append(terms, fenced_term_new(NULL, fence, is_marked));
    }
    return with_terms_new(affinity, terms);
}
