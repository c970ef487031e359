/* An owner with all its children, of every kind and at any depth. It is read when it is first
 * needed, and once for all rules. */
#pragma once

#include "base/words.h"
#include "model/leaves.h"
#include "policy/finding.h"

/* One plain value of a child. */
struct fact {
    const struct leaf *leaf;
    char *usual_place;         /* spelt with TEMPLATE_PATH or CONTAINER_PATH where it is in one */
    char *container;           /* or NULL */
    char *letters;             /* of its name */
    const struct wish *source; /* the first of the owner's that explains it, or NULL */
};

struct child {
    const json_object *object;
    const struct kind *kind; /* owner_kind for a custom resource */
    const char *kind_name;
    char *pattern;      /* its name as a link has it; a pod's has * for its numbered end */
    struct words name;  /* without its owner's */
    struct words roles; /* by its labels */
    struct leaves leaves;
    struct fact *facts; /* one for each leaf */
};

/* Set the subject, and leave the rest zero. */
struct family {
    const struct subject *subject;
    bool is_read;
    char *fault; /* why it is unknown, or NULL */
    json_object *objects;
    struct child *children; /* workloads and pods first, and then those with the shortest names */
    size_t count;
    struct comparison *comparison; /* see policy/family/comparison.h */
    void (*free_comparison)(struct comparison *comparison);
    bool has_history; /* it has been looked for; see policy/family/memory.h */
    json_object *history;
};

#define AUTO_FAMILY AUTO(family_done)
void family_done(struct family *family);

/* The subject's, read. */
struct family *family_of(const struct subject *subject);

/* Of its children, those that are judged only with it. */
size_t family_count_others(const struct subject *subject);

/* Whether there is something to compare: it is known, its operator is not told to leave it alone,
 * and it is no job, whose children come and go. */
bool family_is_comparable(const struct family *family);

/* Whether a rollout or a change of size is under way, after which its operator may do more. */
bool child_is_in_motion(const struct child *child);

/* Whether its operator may be rolling one workload after another, or replacing pods one by one.
 * NULL stands for any child. */
bool family_waits_for_others(const struct family *family, const struct child *child);

/* Whether children of that kind would be among those that were read. */
bool family_can_list(const struct family *family, const char *kind_name);

bool child_has_pods(const struct child *child);

/* Whether the child, which may be NULL, is exempt from the running rule; or whether it or the owner
 * dismisses links from that pointer, which may be NULL too. */
bool family_dismisses(const struct subject *subject, const struct child *child,
                      const char *pointer);

/* Says which child a finding of the owner is about, and adds the usual remedy. */
struct finding *family_blame(struct finding *finding, const struct subject *subject,
                             const struct child *child, const char *from, enum finding_basis basis);
