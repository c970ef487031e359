/* What a rule has to say about an object. Callers decide what follows from it. */
#pragma once

#include "policy/subject.h"

/* Starts a remedy that rules_evaluate replaces if the operator does not run. */
#define ASK_THE_OPERATOR "look at the operator's logs"

enum finding_result {
    FINDING_VIOLATION,
    FINDING_UNKNOWN, /* something that the rule needed could not be read */
    FINDING_ADVICE,  /* worth a warning to whoever is writing, but not drift */
};

/* What says that a field of the owner decides the field that is wrong. */
enum finding_basis {
    BASIS_NONE, /* it rests on no such link */
    BASIS_PROFILE,
    BASIS_LEARNED,  /* the two were seen to agree; repair keeps out */
    BASIS_INFERRED, /* only the owner's shape does; repair keeps out */
};

/* NULL for BASIS_NONE. */
const char *finding_basis_name(enum finding_basis basis);

/* Medium is zero, so that it is what a rule gives where it cannot tell. */
enum severity {
    SEVERITY_LOW = -1, /* nothing is affected yet */
    SEVERITY_MEDIUM,
    SEVERITY_HIGH, /* pods or rights are wrong now */
};

const char *severity_name(enum severity severity);

struct finding {
    size_t rule;
    enum finding_result result;
    enum finding_basis basis;
    enum severity severity;
    char *path; /* a JSON pointer into the object */
    /* For an owner's: a reference to the child that the path leads into, or NULL for none; and the
     * pointer in the owner that it comes from. */
    json_object *child;
    char *from;
    json_object *found;
    json_object *wanted;
    json_object *patch; /* a JSON Patch that clears it, or NULL; applies to the object as judged */
    json_object *impact_patch; /* what its impact is worked out from, if not from that patch */
    json_object *impact;       /* from impact_weigh, on one finding of each rule; or NULL */
    char *problem;             /* in words */
    char *remedy;              /* what a person can do about it, or NULL */
    char *caveat;              /* what to tell the writer when the patch is applied, or NULL */
    char *effect;    /* what the patch does to pods, such as "reaches 2 more nodes"; or NULL */
    bool is_shared;  /* other owners have the very same, which is told once */
    bool is_weighed; /* the rule chose its severity, which its impact then does not change */
    const char *strands_pods; /* unless NULL, why nothing applies its patch */
    bool is_suggestion;       /* its patch is for a person to weigh, and no command applies it */
    bool awaits_pods; /* its patch only starts a rollout, and it lasts until the pods are new */
    bool in_any_mode; /* its patch only keeps what is there */
    bool enforceable; /* admission may act on it now, by denying or by patching */
};

/* Start from {0}. */
struct findings {
    struct finding *items;
    size_t count;
    time_t recheck_at; /* when the mere passing of time may change them, or 0 */
};

#define AUTO_FINDINGS AUTO(findings_done)
void findings_done(struct findings *findings);

/* Adds a finding of the subject's running rule, and lends it until the next is added. The path may
 * start with TEMPLATE_PATH. */
struct finding *findings_add(struct findings *findings, const struct subject *subject,
                             enum finding_result result, const char *path, const char *problem, ...)
    PRINTF_LIKE(5, 6);

/* These two return the finding. The values are shared, and may be NULL. */
struct finding *finding_set_remedy(struct finding *finding, const char *format, ...)
    PRINTF_LIKE(2, 3);
struct finding *finding_set_values(struct finding *finding, const json_object *found,
                                   const json_object *wanted);

/* Of the child that it is about, or else of the subject. */
char *finding_title(const struct finding *finding, const struct subject *subject);

/* "PROBLEM; REMEDY", and with that title "TITLE: PROBLEM; REMEDY". */
char *finding_detail(const struct finding *finding);
char *finding_message(const struct finding *finding, const struct subject *subject);

/* Asks for another audit at that time, unless an earlier one is asked for. */
void findings_recheck_at(struct findings *findings, time_t at);

size_t findings_count(const struct findings *findings, size_t rule, enum finding_result result);

/* Of a rule's violations: their paths, and found and wanted values. 0 if there are none. */
uint64_t findings_digest(const struct findings *findings, size_t rule);

/* Brings those that are about one child together, and otherwise keeps their order. */
void findings_group_by_child(struct findings *findings);

/* Leaves `from` empty. */
void findings_move(struct findings *to, struct findings *from);

/* A value as messages show it: JSON, cut short if it is long, or "absent". */
struct shown {
    char text[400];
};

struct shown finding_show(const json_object *value);
