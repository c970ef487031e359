/* The rule's own keys in the config. */
#pragma once

#include "policy/subject.h"

enum unfit_nodes {
    UNFIT_AVOID,
    UNFIT_IGNORE,
};

struct toleration_options {
    struct names taints; /* unless it is given, no pod is brought anywhere */
    enum unfit_nodes unfit_nodes;
};

extern const struct setting options_keys[];

const struct toleration_options *options_of(const struct subject *subject);

bool options_want_every_taint(const struct toleration_options *options);

/* A NULL key stands for all. */
bool options_want_key(const struct toleration_options *options, const char *key);

/* Whether `taints` has it by more than "*". */
bool options_name_key(const struct toleration_options *options, const char *key);
