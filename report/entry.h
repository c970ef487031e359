/* One finding of a report. It outlives its object, so it holds only text, and all of it printable.
 */
#pragma once

#include "policy/finding.h"

struct entry {
    const struct rule *rule;
    enum finding_result result;
    enum finding_basis basis;
    enum severity severity;
    bool is_known; /* to the baseline */
    bool is_mended;
    char *cluster; /* NULL unless there are several */
    char *kind;
    char *namespace;
    char *name;
    char *path;
    char *message;
    const char *detail; /* the end of the message, without the object's title */

    /* Each of these may be NULL, or 0. */
    char *file;
    size_t line;
    char *impact;             /* in sentences */
    char *affected;           /* the same as JSON, which takes a tenth of a tree's memory */
    const char *affected_key; /* "nodes" or "pods" */
    char *edit_first;
    char *fix;        /* one for all of an object's entries that are mended, on the first of them */
    char *fix_effect; /* on its pods */
    char *plan;
};

void entry_done(struct entry *entry);

const char *entry_result_name(const struct entry *entry);

/* What stays the same of a finding from run to run: not its place, nor its wording. The second
 * takes a finding of the JSON output. */
char *entry_identity_new(const struct entry *entry, const char *cluster);
char *entry_printed_identity_new(const json_object *finding);
