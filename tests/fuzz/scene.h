/* An input read as `check` reads a file. Its object of the kind Setup, if it has one, may hold a
 * `config`. */
#pragma once

#include "audit/files/walk.h"

struct scene {
    struct text input;
    struct manifests manifests;
    struct report report;
    json_object *setup;
    struct config *own_config;
    const struct config *config;
};

/* Start from {0}. */
void scene_read(struct scene *scene, const uint8_t *data, size_t size);
void scene_done(struct scene *scene);

/* Prints the report as text, as JSON or SARIF, which must parse, and now and then as HTML. */
void scene_print_report(struct scene *scene);
