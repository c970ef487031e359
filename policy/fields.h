/* The fields that rules read. Readers cut objects down to these, and check their types. */
#pragma once

#include "base/json/schema.h"
#include "policy/rule.h"

/* At admission. Of a pod template they keep only what decides placement. */
extern const struct shape fields_for_mutation[];
extern const struct shape fields_before_mutation[]; /* of the old object */
extern const struct shape fields_for_validation[];

/* A workload with its whole pod template, for the few reviews that need it. */
extern const struct shape fields_with_template[];

/* For a write cut to the fields above: whether the verdict of these stages, a bit each, may hang on
 * the rest of the pod templates. */
bool fields_need_template(const struct subject *subject, unsigned stages);

/* In an audit. */
extern const struct shape fields_for_audit[];
extern const struct shape fields_for_audited_owner[];
extern const struct shape fields_for_input[]; /* a ConfigMap or a Secret */
extern const struct shape fields_for_node[];

/* Of an owner, a Namespace or a ServiceAccount. */
extern const struct shape fields_for_lookup[];

extern const struct schema fields_schema[];
