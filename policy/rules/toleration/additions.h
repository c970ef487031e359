/* What to add to a DaemonSet, so that no taint evicts it and it comes to no node that it must stay
 * off. Admission, audits and repair all ask here. */
#pragma once

#include "policy/rules/toleration/standing.h"

/* The caller frees the list, which is empty if nothing is needed or nothing is harmless.
 * `whitelist` is that of its namespace, or NULL. *refuser gets whoever would refuse a toleration
 * that was left out for that reason. */
struct additions additions_choose(const struct terrain *terrain, const json_object *whitelist,
                                  const char **refuser);

/* Whether no taint with that effect can keep off or evict a pod that has these. */
bool additions_withstand(const json_object *tolerations, const char *effect);

/* Whether nothing can be wanted beside these, whatever the nodes and the options are. */
bool additions_are_needless(const json_object *own);

bool additions_are_whitelisted(const json_object *additions, const json_object *whitelist);
