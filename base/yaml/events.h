/* Turns text into libyaml's events, with documents divided as kubectl divides them. */
#pragma once

#include "base/error.h"
#include "base/yaml/json_events.h"

/* The text on its way to libyaml. */
struct yaml_feed {
    const char *rest;
    const char *end;
    const char *piece;
    size_t piece_size;
};

/* Do not move it. */
struct yaml_events {
    yaml_event_t current;
    const char *text;
    struct yaml_feed feed;
    yaml_parser_t parser;
    struct json_events json; /* takes the parser's place if its `at` is set */
};

/* With `is_json`, the text must be one that json_events_can_read. */
void yaml_events_init(struct yaml_events *events, const char *text, size_t size, bool is_json);
void yaml_events_done(struct yaml_events *events);

/* Replaces `current`. An error starts with "line N: ". */
bool yaml_events_next(struct yaml_events *events, struct error *err);
