/* What a workload's drift costs: a DaemonSet's in nodes, and any other's in pods. */
#pragma once

#include "policy/finding.h"

/* Names of nodes and pods: all are counted, and the first few are listed. */
enum {
    IMPACT_MOST_LISTED = 100
};

/* Whether its fix can move pods between nodes. */
bool impact_applies(const struct config *config, const struct finding *finding);

/* Whether its rule has left its severity to the impact, and that is not known yet. */
bool impact_decides(const struct config *config, const struct finding *finding);

/* The last step of judging these rules in an audit. It may list the workload's pods, which is why
 * admission leaves it out and the controller paces it.
 *
 * A rule's findings share one impact, which stands on the first: {"lacking": {count, names},
 * "surplus": {count, names}}, the nodes that would gain and lose a pod if all were fixed. For other
 * kinds, the groups are the pods that are "misplaced" and "unscheduled". It is empty if there are
 * none, and NULL if that is unknown. */
void impact_weigh(const struct subject *subject, struct findings *findings, rule_set rules);

/* The workload as that rule's impact supposes it, whether or not a fix is offered. */
json_object *impact_fixed_new(const struct subject *subject, const struct findings *findings,
                              size_t rule);

/* Lends that of a rule. */
const json_object *impact_of(const struct findings *findings, size_t rule);

/* High if it names a node or a pod, low if it is empty, and medium if it is unknown. */
enum severity impact_severity(const json_object *impact);

/* As sentences. */
void impact_describe(const json_object *impact, const struct rule *rule, struct text *out);
