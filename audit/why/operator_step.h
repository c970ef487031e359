/* The step for an owner's operator: whether it runs, may do its work, and has seen the last edit.
 */
#pragma once

#include "audit/why/inquiry.h"

/* `subject` is the owner. In a large cluster an operator with an unusual name takes long to find,
 * so that is done only if it `is_suspect`. */
void operator_step_add(struct inquiry *inquiry, const struct subject *subject, json_object *parent,
                       bool is_suspect);
