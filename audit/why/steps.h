/* The answer to a question, as a tree of steps from an owner down to its pods. It is the JSON that
 * docs/why.md describes. */
#pragma once

#include <stdio.h>

#include "base/json/doc.h"

/* Of two that are broken, the one with the lower number is the likelier cause. */
enum cause {
    CAUSE_ASKED, /* it is what the question is about, such as one node */
    CAUSE_OPERATOR,
    CAUSE_DRIFT,
    CAUSE_LAG,
    CAUSE_PODS,
    CAUSE_COMPLAINT, /* the operator's own word, which often only repeats one of those */
    CAUSE_MINOR,     /* a finding of low severity, or one about what may happen later */
    CAUSE_NOTE,      /* worth saying, and no fault */
};

/* Start from {0}. */
struct explanation {
    json_object *root;
    json_object *unchecked;
};

void explanation_done(struct explanation *explanation);

/* Lends a new step. With a NULL parent it is the root. */
json_object *steps_add(struct explanation *explanation, json_object *parent, const char *role,
                       const json_object *object);

/* What is so of a step, in a few words, such as "3 of 3 pods ready". */
void steps_describe(json_object *step, const char *format, ...) PRINTF_LIKE(2, 3);

/* `mend` is a command or other advice, or NULL. */
void steps_fault(json_object *step, enum cause cause, const char *mend, const char *format, ...)
    PRINTF_LIKE(4, 5);

void steps_note_unchecked(struct explanation *explanation, const char *format, ...)
    PRINTF_LIKE(2, 3);

/* Whether any step has a fault of that cause, or of a likelier one. */
bool steps_have_fault(const json_object *step, enum cause up_to);

/* With the answer, and the first broken step marked. */
json_object *steps_document_new(const struct explanation *explanation, const char *asked);
void steps_print(const json_object *document, FILE *out);
