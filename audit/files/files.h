/* The files that `check` was pointed at, each read as what it is. */
#pragma once

#include "audit/files/render.h"

/* The lists hold strings. All but the first may be left zero. */
struct file_choice {
    const json_object *paths;    /* files, folders, and "-" for standard input */
    const json_object *excluded; /* patterns */
    const char *related;         /* a folder of files that may bear on those */
    bool renders;                /* charts and kustomizations */
    struct render_options render;
};

/* What cannot be read, and what is passed over, goes to the report. */
void files_read(struct manifests *manifests, const struct file_choice *choice,
                struct report *report);
