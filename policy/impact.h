/* What a workload's drift costs: a DaemonSet's in nodes, and any other's in pods. */
#pragma once

#include "policy/finding.h"

/* Names of nodes and pods: all are counted, and the first few are listed. */
enum {
    IMPACT_MOST_LISTED = 100
};

/* Whether its fix can move pods between nodes. */
bool impact_applies(const struct config *config, const struct finding *finding);

/* {"lacking": {count, names}, "surplus": {count, names}}: the nodes that would gain and lose a pod
 * if every finding of the rule were fixed. For other kinds, the groups are the pods that are
 * "misplaced" and "unscheduled". Empty if there are none, and NULL if that is unknown. */
json_object *impact_new(const struct subject *subject, const struct findings *findings,
                        size_t rule);

/* The same as sentences. */
void impact_describe(const json_object *impact, const struct rule *rule, struct text *out);

/* High if it names a node or a pod, low if it is empty, and medium if it is unknown. */
enum severity impact_severity(const json_object *impact);

/* Whether its rule has left its severity to the impact. */
bool impact_decides(const struct config *config, const struct finding *finding);

/* The finding's severity in the end, given the impact_severity of its rule's findings. */
enum severity impact_weigh(const struct config *config, const struct finding *finding,
                           enum severity of_impact);
