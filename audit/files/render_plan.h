/* Which charts and kustomizations of an input are rendered, and which files that stands for. */
#pragma once

#include "audit/files/layout.h"
#include "audit/files/origin.h"

/* Each has resolved paths as its keys. Start from {0}. */
struct render_plan {
    struct table charts; /* but for libraries, and those that another or a kustomization reads */
    struct table kustomizations; /* but for components, and those that another builds on */
    struct table covered;        /* what they read, which is not checked by itself */
    struct table named;          /* those of the first two that read a file that was named */
};

/* Adds to `files` the charts and kustomizations that read a named file and were not named
 * themselves, unless an `excluded` pattern matches them. */
void render_plan_make(struct render_plan *plan, const struct layout *layout, struct origins *files,
                      const json_object *excluded);
void render_plan_done(struct render_plan *plan);
