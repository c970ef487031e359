/* What a rule has to say about an object. Callers decide what follows from it. */
#pragma once

#include <time.h>

#include "policy/config/config.h"

enum finding_result {
    FINDING_VIOLATION,
    FINDING_UNKNOWN, /* something that the rule needed could not be read */
    FINDING_ADVICE,  /* worth a warning to whoever is writing, but not drift */
};

struct finding {
    enum rule_id rule;
    enum finding_result result;
    char *path; /* a JSON pointer into the object */
    json_object *found;
    json_object *wanted;
    char *message;
    json_object *patch; /* a JSON Patch that clears it, or NULL; applies to the object as judged */
    char *caveat;       /* what to tell the writer when the patch is applied, or NULL */
    bool guessed;       /* with no profile to confirm it, so its patch is not for repair */
    bool in_any_mode;   /* its patch only keeps what is there */
    bool enforceable;   /* admission may act on it now, by denying or by patching */
};

/* Start from {0}. */
struct findings {
    struct finding *items;
    size_t count;
    time_t recheck_at; /* when the mere passing of time may add one, or 0 */
};

#define AUTO_FINDINGS AUTO(findings_done)
void findings_done(struct findings *findings);

/* A zeroed finding at the end, lent until the next is added. */
struct finding *findings_add(struct findings *findings);

/* Leaves `from` empty. */
void findings_move(struct findings *to, struct findings *from);

/* A value as messages show it: JSON, cut short if it is long, or "absent". */
struct shown {
    char text[400];
};

struct shown finding_show(const json_object *value);
