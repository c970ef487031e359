/* The audit loop's lookup. It answers from the cache, follows each new kind of owner, and notes
 * every key that it was asked for, so that the object is judged again when one changes. */
#pragma once

#include "controller/inspection.h"

struct dependencies {
    struct auditor_context *context;
    struct text keys; /* a line each */
    bool retry;       /* a live read failed, and no watch will say when it would work */
};

/* The context is a struct dependencies. */
enum lookup_status dependencies_get(void *context, const struct lookup_key *key, json_object **out,
                                    struct error *why);

/* If an operator's Deployment is among the changes, adds the key that stands for all of them. */
void dependencies_note_operators(struct auditor_context *context, struct table *changed);

bool dependencies_changed(const char *keys, const struct table *changed);
