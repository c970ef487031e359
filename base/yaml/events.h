/* Turns text into libyaml's events, with documents divided as kubectl divides them. */
#pragma once

#include "base/error.h"
#include "base/yaml/json_events.h"

/* What is wrong with a text, and where. The line is 0 if nothing is. */
struct yaml_fault {
    size_t line;
    struct error cause;
};

/* Always false. */
#define yaml_fault_set(fault, at_line, ...) \
    ((fault)->line = (at_line), error_set(&(fault)->cause, __VA_ARGS__))

bool yaml_fault_of_odd_space(struct yaml_fault *fault, size_t line, const char *found);

/* Do not move it. */
struct yaml_events {
    yaml_event_t current;
    const char *text;
    yaml_parser_t parser;
    struct json_events json; /* takes the parser's place if its `at` is set */
};

/* Borrows the text, and tidies it without moving anything to another line. With `is_json`, it must
 * be one that json_events_can_read. */
void yaml_events_init(struct yaml_events *events, struct text *text, bool is_json);
void yaml_events_done(struct yaml_events *events);

/* Replaces `current`. */
bool yaml_events_next(struct yaml_events *events, struct yaml_fault *fault);
