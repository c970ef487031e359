#include "policy/rules/settings/amounts.h"

#include "model/object.h"
#include "model/quantity.h"
#include "policy/links/vocabulary.h"

static bool is_autoscaled(const struct family *family, const struct child *child)
{
    for (size_t i = 0; i < family->count; i++) {
        const json_object *target = doc_at(family->children[i].object, "spec", "scaleTargetRef");

        if (text_equal(doc_string_at(target, "kind"), child->kind_name) &&
            text_equal(doc_string_at(target, "name"), object_name(child->object))) {
            return true;
        }
    }
    return false;
}

/* The operator may scale by itself, or through an autoscaler that is not at hand. */
static bool asks_for_autoscaling(const struct section *section)
{
    DOC_EACH_MEMBER (sibling, section->siblings) {
        struct words words = words_of(sibling.key);

        if (!doc_is_empty(sibling.value) && !vocabulary_is_off(sibling.value) &&
            words_among(&words, DOC_PATH("autoscaler", "autoscaling", "autoscale", "hpa",
                                         "maxreplicas", "horizontalscaling")) != 0) {
            return true;
        }
    }
    return false;
}

bool amounts_excuse_replicas(const struct family *family, const struct wish *wish,
                             const struct audience *audience)
{
    int64_t wanted = doc_int(wish->section->value);
    int64_t pods = 0;
    int64_t lone_pods = 0;

    for (size_t i = 0; i < family->count; i++) {
        const struct child *child = &family->children[i];
        int64_t replicas = doc_int_at(child->object, "spec", "replicas");

        if (!audience_has(audience, child, NULL)) {
            continue;
        }
        if (kind_is(child->kind, KIND_PER_NODE) || child_is_in_motion(child) ||
            is_autoscaled(family, child)) {
            return true;
        }
        pods += replicas;
        lone_pods += replicas == 1;
    }
    /* With no pods it is hibernating, or its pods are bare, and those come one by one. Some
     * operators spread the number over zones, or give each pod a workload of its own. */
    return wanted <= 0 || pods == 0 || pods == wanted || asks_for_autoscaling(wish->section) ||
           (lone_pods >= wanted && lone_pods > 1);
}

bool amounts_excuse_volume_size(const struct family *family, const struct wish *wish,
                                const struct audience *audience)
{
    const json_object *wanted = wish->section->value;

    for (size_t i = 0; i < family->count; i++) {
        const struct child *child = &family->children[i];

        for (size_t f = 0; audience_has(audience, child, NULL) && f < child->leaves.count; f++) {
            const struct fact *fact = &child->facts[f];
            AUTO_JSON json_object *found = wish_has_place(wish, wish->leaves.items, fact)
                                               ? doc_string_new(fact->leaf->value)
                                               : NULL;
            /* A template cannot change, and a provisioner may round a claim up. */
            bool is_enough = found != NULL && quantity_exceeds(found, wanted) &&
                             (fact->source == NULL || kind_is(child->kind, KIND_CLAIM));

            if (is_enough) {
                return true;
            }
        }
    }
    return false;
}
