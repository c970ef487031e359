/* The fields that rules read. Readers cut objects down to these, and check their types. */
#pragma once

#include "base/schema.h"
#include "base/skim.h"

/* At admission. Of a pod template it keeps only what decides placement. */
extern const struct shape fields_for_admission[];

/* The same with the whole pod template, for the few reviews that need it. */
extern const struct shape fields_with_template[];

/* Given objects cut to fields_for_admission: whether a verdict may hang on a difference elsewhere
 * in their pod templates. */
bool fields_need_template(const json_object *object, const json_object *old);

/* In an audit. */
extern const struct shape fields_for_audit[];
extern const struct shape fields_for_node[];

/* Of an owner, a Namespace or a ServiceAccount. */
extern const struct shape fields_for_lookup[];

extern const struct schema fields_schema[];
