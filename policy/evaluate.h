/* Runs the config's rules on a subject, as their descriptors say. */
#pragma once

#include "policy/finding.h"

#define MISPLACED_ON_TEMPLATE \
    IGNORE_ANNOTATION         \
    " does nothing on a pod template; it belongs in the workload's own metadata.annotations"
#define MISPLACED_ON_NAMESPACE                                                                  \
    IGNORE_ANNOTATION " does nothing on a namespace; annotate the object itself, or match the " \
                      "namespace in the config's `overrides`"

/* The rules that may judge a kind at these stages. */
rule_set rules_for(const struct config *config, const struct kind *kind, unsigned stages);

/* For a write that is cut to its stage's usual fields: whether a check of these stages needs more.
 */
bool rules_need_more(const struct subject *subject, unsigned stages);

/* Lets each rule bring its keys of an object's record up to date. Returns the subject's
 * `observations`. A rule that is off for the object forgets it. */
json_object *rules_observe(const struct subject *subject, json_object *memory);

/* Runs each check that applies to the subject at this stage. Returns their rules. */
rule_set rules_evaluate(const struct subject *subject, enum stage stage, struct findings *out);

/* Each takes in those before it. */
enum fix_reach {
    FIX_CERTAIN,
    FIX_INFERRED,  /* a DaemonSet's nodeSelector, from its owner's spec.nodeSelector */
    FIX_SUGGESTED, /* for a command that a person will read first */
};

/* Applies the known fixes of the chosen rules to `object`, which is the subject's own. Returns them
 * as one JSON Patch. */
json_object *rules_fix(const struct subject *subject, json_object *object, rule_set chosen,
                       enum fix_reach reach);
