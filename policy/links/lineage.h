/* A workload's owner, that one's owner, and so on up. Everything is read when it is first needed.
 */
#pragma once

#include "policy/links/owner_fields.h"
#include "policy/owner.h"

#define MOST_ANCESTORS 8
#define MOST_IN_A_FAMILY 200 /* workloads and custom resources */
#define MOST_CHILDREN 1000   /* of all kinds */

/* On an owner or a workload: pointers into the owner from which nothing is inferred or learned. */
#define IGNORE_LINKS_ANNOTATION "holdfast.dev/ignore-links"

struct ancestor {
    struct owner owner;
    struct api_version api;
    const char *kind;
    bool is_direct;
    /* Its spec is no word of an operator's user: it is a workload, or a record of an install. */
    bool is_mute;

    bool is_scanned;
    struct owner_fields fields;
    bool is_family_read;
    json_object *family;
};

/* Set the subject, and leave the rest zero. Do not move it. */
struct lineage {
    const struct subject *subject;
    struct ancestor ancestors[MOST_ANCESTORS];
    size_t count;
    bool has_ended;
    const char *fault; /* why it ended early: a circle, or too many owners; or NULL */
};

#define AUTO_LINEAGE AUTO(lineage_done)
void lineage_done(struct lineage *lineage);

/* The owner that many steps up, from 0; or NULL. Only the last may be other than OWNER_FOUND. */
struct ancestor *lineage_at(struct lineage *lineage, size_t height);

/* The custom resource that a user edits to change the subject: the topmost that could be read,
 * short of one that has another operator. Or NULL. */
json_object *lineage_resource_new(const struct subject *subject);

/* Whether a partition of the subject is its user's choice, and no step of its operator's. */
bool lineage_asks_for_partition(const struct subject *subject);

/* Whether its spec, a label or an annotation tells its operator to leave it alone. */
bool ancestor_is_paused(const struct ancestor *ancestor);

/* Whether anything can be inferred or learned from it. */
bool ancestor_speaks(const struct ancestor *ancestor);

/* Without those that were dismissed. */
const struct owner_fields *ancestor_fields(const struct lineage *lineage,
                                           struct ancestor *ancestor);

/* Every workload under it but the subject; NULL if they are unknown, or too many. At admission it
 * is empty. */
const json_object *ancestor_family(const struct lineage *lineage, struct ancestor *ancestor);

/* By its annotation; and an owner also by a profile's ignoreLinks. */
bool object_dismisses(const json_object *object, const char *pointer);
bool owner_dismisses(const struct config *config, const json_object *owner, const char *pointer);

/* The remedy of a finding that rests on a link from there, which no profile names. */
char *links_dismissal_new(const char *owner_kind_name, const char *pointer);

/* By the annotation, by a profile's ignoreLinks, or as a profile gives it to other workloads. */
bool ancestor_dismisses(const struct lineage *lineage, const struct ancestor *ancestor,
                        const char *pointer);

/* Walks the certain links to pod fields that profiles give for an owner's kind:
 *
 *     for (struct profile_links each = {config, ancestor}; profile_links_next(&each);) */
struct profile_links {
    const struct config *config;
    const struct ancestor *ancestor;
    const struct profile *profile;
    const struct link *link;
};

bool profile_links_next(struct profile_links *each);

/* Whether the present link is about that workload. */
bool profile_links_cover(const struct profile_links *each, const struct kind *kind,
                         const json_object *workload);

/* Whether it is about that field of the subject; `container` is NULL for one of the pod spec. */
bool profile_links_cover_field(const struct profile_links *each, const struct subject *subject,
                               const struct pod_field *field, const char *container);
