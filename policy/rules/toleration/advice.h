/* What one DaemonSet should have added, what that would do, and who has a say in it. */
#pragma once

#include "policy/finding.h"
#include "policy/owner.h"
#include "policy/rules/toleration/applier.h"
#include "policy/rules/toleration/effect.h"

#define ADVICE_FIELDS \
    OWNER_FIELDS, SCHEDULING_FIELDS, APPLIER_FIELDS, AFFINITY_PATH, NEEDS_PORT_FIELDS

#define TO_UNDO "annotate it with " UNDO_ANNOTATION "=" RULE_NAME
#define TO_SELECT_AN_OS "add kubernetes.io/os: linux to its nodeSelector"
#define LACKS_FENCE "a wildcard would bring it to Windows nodes that join later"
#define TO_REACH \
    "if it belongs there, tolerate those taints or list them in rules.toleration.taints"

enum decider {
    DECIDER_HOLDFAST,
    DECIDER_PROFILE, /* its operator takes out whatever is added */
    DECIDER_OWNER,
    DECIDER_MANIFEST,
    DECIDER_UNKNOWN, /* its owner cannot be read */
};

struct advice {
    const struct subject *subject;
    struct owner owner;
    struct ledger ledger;
    struct needs needs; /* of the pod without additions */
    const struct applier *applier;
    enum decider decider;
    char *deciders_list; /* "/spec/tolerations of Agent scan/main" */
    struct additions wanted;
    struct effect effect;
    const char *refuser;   /* of what would else be wanted, or NULL */
    bool lacks_nodes;      /* they cannot be read, and nothing can be chosen without them */
    bool lacks_fence;      /* so it gets no wildcard */
    bool is_offline;       /* there is no cluster to ask */
    bool breaks_whitelist; /* what it has */
};

#define AUTO_ADVICE AUTO(advice_done)
void advice_done(struct advice *advice);

/* Whether a profile says that its operator takes out any toleration that Holdfast adds. */
bool advice_is_forbidden(const struct owner *owner);

/* Whether there is anything for advice_of to work out. Says so if the lists are too long. */
bool advice_applies(const struct subject *subject, struct findings *out);

/* `evicted` is from nodes_evicted_new, or NULL. */
struct advice advice_of(const struct subject *subject, const json_object *evicted);

/* Whether the wanted additions are others than it has. */
bool advice_differs(const struct advice *advice);

bool advice_can_be_evicted(const struct advice *advice);

/* Whether the difference is worth a rollout, and so a finding. */
bool advice_matters(const struct advice *advice);

/* A finding that says how they differ, and ends with `rest`. */
struct finding *advice_report(const struct advice *advice, enum finding_result result,
                              const char *rest, struct findings *out);

/* The same where Holdfast is not the decider, with what to tell whoever is. */
struct finding *advice_report_to_decider(const struct advice *advice, enum finding_result result,
                                         const char *rest, struct findings *out);

/* Sets the finding's remedy and values to the wanted additions. */
void advice_recommend(const struct advice *advice, const char *aside, struct finding *finding);

/* For `lacks_nodes`. */
void advice_report_unknown_nodes(const struct advice *advice, struct findings *out);
