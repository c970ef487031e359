/* An object under judgement: a write at admission, or with no writer a state in an audit. */
#pragma once

#include "policy/writer.h"

/* What the config's overrides make of the rules' settings. */
struct overridden {
    rule_set rules;
    rule_set by_name; /* those of them that an override with `names` sets */
    struct rule_settings settings[MOST_RULES]; /* for those rules */
    time_t changes_at;                         /* when the first that matches ends, or 0 */
};

struct subject {
    const struct config *config;
    const struct kind *kind;
    const char *namespace;       /* NULL for a cluster-scoped object */
    const json_object *object;   /* NULL on DELETE */
    const json_object *old;      /* NULL on CREATE, and in an audit */
    const struct writer *writer; /* NULL in an audit */
    struct lookup *lookup;
    time_t now;
    /* Stands in for its ownerReference, unless NULL: what a profile implies for a manifest that has
     * none, or the one that a write replaces. */
    const json_object *owner;
    const struct overridden *overridden; /* from overrides_resolve; NULL for none */

    /* In an audit. */
    time_t watched_since;   /* when the controller that asks began to watch, or 0 */
    const char *secret_key; /* for digests of Secrets, or NULL */
    const json_object
        *guessed_owner;       /* from policy/ties.h, where it has no ownerReference; or NULL */
    struct family *family;    /* of an owner; see policy/family/family.h */
    const json_object *links; /* that the controller has learned of this workload, or NULL */
    const json_object *observations; /* what rules_observe returned, or NULL */

    /* These are set for the rule whose function is called. */
    size_t rule;
    struct rule_settings settings;
    const json_object *observed;
};

/* The object, or on DELETE the old one. */
const json_object *subject_latest(const struct subject *subject);

/* The object's pod spec, or NULL. */
const json_object *subject_pod(const struct subject *subject);

/* The reference to what controls it, or NULL. policy/owner.h tells more of that. */
const json_object *subject_owner(const struct subject *subject);
const json_object *subject_likely_owner(const struct subject *subject); /* or else the guess */
bool subject_has_owners(const struct subject *subject);                 /* controlling or not */

/* A rule's settings, as they hold for this subject. */
struct rule_settings subject_settings(const struct subject *subject, size_t rule);

/* The rule that has `additions`. */
const struct rule *subject_adding_rule(const struct subject *subject);

/* NULL if they are unknown. */
struct nodes *subject_nodes(const struct subject *subject);

/* Of a pod spec that is the subject's, or might become so. */
struct needs subject_needs(const struct subject *subject, const json_object *pod_spec);

/* Whether there is no cluster at all, not even as Nodes in files. */
bool subject_is_offline(const struct subject *subject);

/* False for a stored workload that wants no pods. A manifest is taken to want some. */
bool subject_has_pods(const struct subject *subject);

bool subject_is_persons_write(const struct subject *subject);

/* Whether this write adds the running rule to an existing object's ignore annotation. */
bool subject_adds_exemption(const struct subject *subject);

/* Its kind, namespace and name, as a map. */
json_object *subject_reference_new(const struct subject *subject);

/* Such as "DaemonSet scan/aide". */
char *subject_title(const struct subject *subject);
