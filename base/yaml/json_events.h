/* Gives JSON the events that libyaml gives YAML. Some JSON is not YAML, such as values back to back
 * and escaped surrogate pairs. */
#pragma once

#include <yaml.h>

#include "base/text.h"

/* Start from {0}, with `at` set to text that json_events_can_read, and that ends in a NUL. */
struct json_events {
    const char *at;
    size_t newlines;
    size_t depth;
    bool in_document;
    struct text scalar;
};

/* Whether the text is nothing but JSON maps and lists, in UTF-8. A NUL must follow it. */
bool json_events_can_read(const char *text, size_t size);

/* The event borrows from `events` until the next call. Nothing marks the end of a document. */
void json_events_next(struct json_events *events, yaml_event_t *out);

void json_events_done(struct json_events *events);
