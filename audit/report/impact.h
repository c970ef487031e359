/* What a DaemonSet's drift costs, in nodes. */
#pragma once

#include "policy/finding.h"

/* Names of nodes: all are counted, and the first few are listed. */
enum {
    IMPACT_MOST_LISTED = 100
};

/* Whether its fix can move pods between nodes. */
bool impact_applies(const struct config *config, const struct finding *finding);

/* For one of the DaemonSet's findings: {"lacking": {count, names}, "surplus": {count, names}}, the
 * nodes that would gain and lose a pod if every finding of that rule were fixed. NULL if none
 * would. */
json_object *impact_new(const json_object *daemon_set, const struct findings *findings, size_t rule,
                        const json_object *nodes);

/* The same as sentences. */
void impact_describe(const json_object *impact, const struct rule *rule, struct text *out);
