/* What was seen of an owner and its children, so that a later state can be held against it. The
 * controller keeps it in the owner's record, and `learn` prints its links. It holds digests that
 * are salted with the owner's name, and no value.
 *
 *   spec, editedAt        a digest of its spec, and when that last changed
 *   children, childrenAt  the same of its children
 *   images                a digest of those of each workload, since new ones count as an edit
 *   links                 each {from, to, kind, name, given, had}: a pointer in the owner, one in
 *                         the child of that kind and name, and digests of what the two had there.
 *                         A `to` of "/" is the child itself. `usual` marks a value that the child
 *                         had before the owner did, and `fault` one of the words below.
 *   fields, edit, reached see policy/family/edits.h */
#pragma once

#include "policy/family/family.h"

#define HISTORY_KEY "history"
#define MOST_LINKS_OF_AN_OWNER 300
#define THE_CHILD_ITSELF "/"

#define FAULT_STALE "stale"       /* the owner's value changed, and the child's did not */
#define FAULT_LEFTOVER "leftover" /* the owner's is gone, and the child's is not */
#define FAULT_LOST "lost"         /* the child's is gone, and the owner is as it was */
#define FAULT_MISSING "missing"
#define FAULT_LEFT_BEHIND "leftBehind"

/* One step from an earlier history to the next. */
struct renewal {
    const struct subject *subject;
    struct family *family;
    const json_object *earlier; /* NULL for none */
    json_object *next;
    bool is_edited;   /* since the earlier one */
    bool is_settling; /* it was edited a moment ago, so its operator may still be taking away */
};

/* Eight digits, which tell a change. A guess can be tested against them, so leave out what is named
 * like a password. */
json_object *history_digest_new(const struct subject *subject, const char *topic, const char *text);
bool history_digest_is(const json_object *digest, const struct subject *subject, const char *topic,
                       const char *text);

json_object *history_link_new(const char *from, const char *to, const struct child *child);

/* Whether the link is about that child. */
bool history_link_names(const json_object *link, const struct child *child);

/* The first child that it is about, or NULL. */
const struct child *history_find_child(const struct family *family, const json_object *link);

/* The one among them that is about the same two places, and had the same from its owner; or NULL.
 */
const json_object *history_find_link(const json_object *links, const json_object *link);

/* Takes the link, and drops it if it is there already or there is no room. */
void renewal_add(const struct renewal *renewal, json_object *owned_link);

/* Keeps an earlier link, as broken. */
void renewal_keep_broken(const struct renewal *renewal, const json_object *link, const char *fault);
