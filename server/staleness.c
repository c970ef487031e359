#include "server/staleness.h"

#include "base/json/pointer.h"

/* A wrong verdict on it would roll pods to the wrong place, or roll them once more. */
static bool restarts_pods(const struct review *review, const json_object *patch)
{
    AUTO_JSON json_object *patched =
        patch != NULL ? doc_copy(review->object) : doc_share(review->object);
    struct error ignored;

    return (patch != NULL && !patch_apply(patched, patch, &ignored)) ||
           !doc_equal(kind_template(review->kind, patched),
                      kind_template(review->kind, review->old));
}

/* The owner may just have asked for that value, and its operator's next write would then take the
 * patch out of running pods. */
static bool alters_a_given_value(const struct findings *findings)
{
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].patch != NULL && !doc_is_empty(findings->items[i].found)) {
            return true;
        }
    }
    return false;
}

/* The owner may just have stopped deciding them, and the next chance to add any is a rollout. */
static bool withholds_additions(const struct config *config, const struct review *review,
                                const struct decision *decision)
{
    struct subject subject = review_subject(review, config, NULL);

    return decision->verdict.patch == NULL &&
           subject_adding_rule(&subject)->additions->may_grow(&subject);
}

bool staleness_is_harmless(const struct config *config, const struct review *review,
                           enum stage stage, const struct decision *decision)
{
    /* A write that follows its owner's change at once must get no denial, and no false warning. */
    if (stage == STAGE_VALIDATE && decision->findings.count > 0) {
        return false;
    }
    /* Whether such a write gets its mark depends on the owner, and the mark stops repair. */
    if (review->writer.breaks_glass) {
        return false;
    }
    if (review->object == NULL) {
        return true;
    }
    if (review->old != NULL) {
        return !restarts_pods(review, decision->verdict.patch);
    }
    return !alters_a_given_value(&decision->findings) &&
           (stage != STAGE_MUTATE || !withholds_additions(config, review, decision));
}
