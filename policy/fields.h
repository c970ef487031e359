/* The fields that rules read. Readers cut objects down to these, and check their types. */
#pragma once

#include "base/schema.h"
#include "policy/rule.h"

/* At admission. Of a pod template it keeps only what decides placement. */
extern const struct shape fields_for_admission[];

/* The same with the whole pod template, for the few reviews that need it. */
extern const struct shape fields_with_template[];

/* For a subject cut to fields_for_admission: whether its verdict may hang on the rest of the pod
 * templates. */
bool fields_need_template(const struct subject *subject, enum stage stage);

/* In an audit. */
extern const struct shape fields_for_audit[];
extern const struct shape fields_for_audited_owner[];
extern const struct shape fields_for_input[]; /* a ConfigMap or a Secret */
extern const struct shape fields_for_node[];

/* Of an owner, a Namespace or a ServiceAccount. */
extern const struct shape fields_for_lookup[];

extern const struct schema fields_schema[];
