/* The patch that leaves a DaemonSet with certain additions, and with the annotations that say so.
 */
#pragma once

#include "policy/rules/toleration/ledger.h"

/* It may be empty. `noted` is what the note is to list: the additions, and any that are lost. */
json_object *rewrite_patch_new(const struct subject *subject, const struct ledger *ledger,
                               struct additions additions, const json_object *noted);
