/* What `why` and `wait` share: the set-up of a question about one object, and its answer. */
#pragma once

#include "audit/why/inquiry.h"
#include "cli/installed.h"
#include "cli/output.h"
#include "cli/sweep.h"

// clang-format off
#define QUESTION_FLAGS \
    {"namespace", "NAME", "Otherwise that of the kubeconfig's context.", .letter = 'n'}, \
    FLAG_TEXT_OR_JSON, \
    {"state-namespace", "NS", .help = "Use what the controller that runs there has recorded."}, \
    FLAG_STATE_NAME, \
    FLAG_CONFIG, \
    FLAG_KUBECONFIG, \
    FLAG_CONTEXT, \
    FLAG_REQUEST_TIMEOUT
// clang-format on

/* Set the first, and leave the rest zero. Do not move it. */
struct question {
    const struct arguments *arguments;
    struct config *config;
    struct cluster_audit audit;
    struct installed installed;
    struct manifests manifests;
    char *kubectl;
    struct inquiry inquiry;
    json_object *object;
};

void question_done(struct question *question);

/* The first operand is KIND/NAME. It reads the files that the others name, or else connects. */
bool question_open(struct question *question, struct error *err);

/* Reads the object, and forgets all that was read of a cluster before. */
bool question_read(struct question *question, struct error *err);

/* Prints the explanation, and returns the exit code. `node` may be NULL. */
int question_answer(struct question *question, const char *node);
