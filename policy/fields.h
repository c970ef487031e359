/* What readers keep of an object: the fields that the rules' descriptors list, and a few that the
 * code around the rules reads. Threads may share it. */
#pragma once

#include "base/json/schema.h"
#include "policy/rule.h"

struct fields;

struct fields *fields_new(const struct rule *const *rules, bool has_overrides);
void fields_free(struct fields *fields);
DEFINE_CLEANUP(fields)

struct write_shapes {
    const struct shape *object;
    const struct shape *old;
};

/* For a write whose kind is not known yet, without what checks seldom need. */
struct write_shapes fields_of_stage(const struct fields *fields, enum stage stage);

/* All that any check may read of a write of this kind. */
struct write_shapes fields_of_write(const struct fields *fields, const struct kind *kind);

const struct shape *fields_of_audit(const struct fields *fields, const struct kind *kind);

/* Of an object that is looked up, such as an owner: all but the bulk of its metadata. */
extern const struct shape fields_for_lookup[];

/* The same with the times of its writes, which only audits ask for. */
extern const struct shape fields_for_audited_owner[];

/* Whether a judged object's fields have their types. It reports as schema_check does. */
bool fields_check(const struct kind *kind, const json_object *object, struct text *pointer,
                  struct error *err);
