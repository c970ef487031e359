/* What the controller sees of an owner's edits, one after another. These keys of its history:
 *
 *   fields   a digest of each of its wishes, by pointer
 *   edit     one that no child has followed: the `fields`, when it was made (`at`), and the digest
 *            of the spec `before` it
 *   added    the part that the last edit added, if it did no more, while children may come of it
 *   reached  the pointers that have just been seen to reach a child, for all owners of the kind */
#pragma once

#include "policy/family/history.h"

void edits_renew(const struct renewal *renewal);

/* The history's `reached`, as links for state/links.h. */
json_object *edits_reached_links_new(const struct subject *subject, const json_object *history);

/* Whether that field of any owner of the subject's kind has been seen to reach a child. */
bool edits_has_reached_before(const struct subject *subject, const char *pointer);
