/* A rule's descriptor: all that the rest of Holdfast knows of it. Each folder of policy/rules
 * defines one, and policy/rules/table.c lists them. Its functions do no I/O but through the
 * subject's lookup. */
#pragma once

#include "model/kind.h"
#include "model/pod_field.h"
#include "policy/config/setting.h"
#include "store/lookup.h"

#define MOST_RULES 12

/* A rule's id is its place in the table. A set of rules has a bit for each id. */
typedef unsigned rule_set;
#define RULE_BIT(id) (1U << (id))
#define ALL_RULES (~0U)

struct config;
struct subject;
struct findings;
struct owner;

enum rule_mode {
    MODE_IGNORE,
    MODE_WARN,
    MODE_ENFORCE,
};

/* A rule's keys in the config file. */
struct rule_settings {
    enum rule_mode mode;
    bool repair;
    int64_t grace_ms; /* how long the controller lets a finding last before it acts */
    union {
        max_align_t alignment;
        char bytes[48];
    } options; /* the struct that the descriptor's `options` fill */
};

enum stage {
    STAGE_MUTATE = 1 << 0,
    STAGE_VALIDATE = 1 << 1,
    STAGE_KEEP = 1 << 2, /* the part of mutation that holds where injection was not opted in to */
    STAGE_AUDIT = 1 << 3,
    STAGE_DELETED = 1 << 4, /* an audit of an object that is gone, as it is remembered */
};

enum exemption {
    EXEMPT_AT_ONCE,
    EXEMPT_FROM_NEXT_WRITE, /* an ignore annotation that this very write adds does not count */
    EXEMPT_NOT_BY_MODE,     /* the check runs even in mode ignore: it only prevents restarts */
    EXEMPT_NEVER,           /* it does only what the write itself asks for */
};

/* Paths as base/json/shape.h takes them. */
#define FIELDS(...) ((const char *const[]){__VA_ARGS__, NULL})

struct rule_check {
    unsigned stages;
    unsigned kinds; /* it judges each kind that has one of these traits */
    void (*run)(const struct subject *subject, struct findings *out);
    enum exemption exemption;

    /* Readers keep only the fields that some check lists, and those in policy/fields.c. */
    unsigned reads_slots; /* the rows of model/pod_field.h that have this trait */
    const char *const *reads;
    const char *const *reads_of_old; /* NULL for the same */

    /* At admission, fields that are costly and seldom needed. Where `needs_more` says so of a write
     * that is cut to the fields above, the review is read again with these. */
    bool (*needs_more)(const struct subject *subject);
    const char *const *reads_more;
    unsigned reads_more_slots;
};

/* What the controller remembers of an object for a rule. */
struct rule_memory {
    const char *const *keys; /* the rule's own keys in the object's record */

    /* Brings those keys up to date. What it returns, which may be NULL, reaches the rule's checks
     * as the subject's `observed`. It may read what the rule's audit check lists. */
    json_object *(*observe)(const struct subject *subject, json_object *memory);

    /* The object as it is remembered, for STAGE_DELETED; or NULL. */
    json_object *(*deleted_new)(const struct kind *kind, const struct object_key *key,
                                const json_object *memory);
};

struct rule_repair {
    const char *action;       /* for a plan, before the patch. By default "roll its pods with". */
    bool needs_rollout;       /* a workload that is held, and so would not roll, is left alone */
    bool nudges;              /* first touches a workload, so that the operator looks again */
    const char *opt_in_label; /* where opting in is asked for, the label that a namespace needs */
    const char *if_forbidden; /* how to grant the right to write */

    /* For an object that is no workload: whether touching this workload wakes its operator. */
    bool (*shares_operator)(const struct subject *subject, const json_object *workload);
};

/* Of the one rule that writes parts of its own into a workload's pod spec. They go when
 * UNDO_ANNOTATION has the rule's name. A `part` is one of pod_field_parts_new. */
struct rule_additions {
    bool (*include)(const struct subject *subject, const struct pod_field *field,
                    const json_object *part);

    /* Whether a toleration is the rule's business, where this owner lists none. */
    bool (*excuse)(const struct subject *subject, const struct owner *owner,
                   const json_object *part);

    /* A field's value, without those that are marked as the rule's in the value itself. */
    json_object *(*unmarked_new)(const json_object *value);

    /* Whether the workload might get more. */
    bool (*may_grow)(const struct subject *subject);

    /* What an undoing would take out, or NULL. */
    char *(*describe_new)(const struct subject *subject);

    /* Why the UNDO_ANNOTATION that it has has had no effect, or NULL. */
    const char *(*undo_fault)(const struct subject *subject);
};

struct rule {
    const char *name; /* in the config file, the ignore annotation and all output */
    const char *purpose;
    enum rule_mode default_mode;
    const struct rule_check *checks; /* ends in {0} */
    const struct setting *options;   /* keys of its own, or NULL; zero must be their default */
    int fix_order;                   /* a lower number's fixes are applied first */
    unsigned linked_fields; /* the trait of those that it holds against the owner's, by links */
    /* Set if its fixes can move pods: what to call the nodes that would gain one. */
    const char *lacking_nodes;
    /* Adds terms of its own to those that policy/index.h files an object under. */
    void (*add_terms)(const struct config *config, const struct kind *kind,
                      const json_object *object, json_object *terms);
    /* A list of what to tell whoever updates a Node, which is cut to node_shape. */
    json_object *(*node_warnings_new)(struct lookup *lookup, const json_object *old,
                                      const json_object *node);
    struct rule_memory memory;
    struct rule_repair repair;
    const struct rule_additions *additions; /* or NULL */
};
