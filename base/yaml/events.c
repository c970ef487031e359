#include "base/yaml/events.h"

#include <string.h>

#include "base/yaml/odd_space.h"

#define BYTE_ORDER_MARK u8"\ufeff"
#define SEPARATOR "---"

static bool starts_with(const char *at, const char *end, const char *prefix)
{
    return (size_t)(end - at) >= strlen(prefix) && memcmp(at, prefix, strlen(prefix)) == 0;
}

static const char *next_line(const char *at, const char *end)
{
    const char *newline = memchr(at, '\n', (size_t)(end - at));

    return newline != NULL ? newline + 1 : end;
}

/* To kubectl, any kind of space and then a comment may follow the dashes, with no gap. */
static bool is_separator(const char *line, const char *end)
{
    if (!starts_with(line, end, SEPARATOR)) {
        return false;
    }
    const char *at = line + strlen(SEPARATOR);
    while (at < end && (*at == ' ' || *at == '\t' || odd_space_size(at, end) > 0)) {
        at += *at == ' ' || *at == '\t' ? 1 : odd_space_size(at, end);
    }
    return at == end || *at == '#' || *at == '\r' || *at == '\n';
}

/* Files that were joined keep their byte order marks, which libyaml takes only at the start. */
static void load_piece(struct yaml_feed *feed)
{
    while (starts_with(feed->rest, feed->end, BYTE_ORDER_MARK)) {
        feed->rest += strlen(BYTE_ORDER_MARK);
    }
    if (is_separator(feed->rest, feed->end)) {
        /* What is left of the line becomes a comment. */
        feed->piece = SEPARATOR " #";
        feed->piece_size = strlen(feed->piece);
        feed->rest += strlen(SEPARATOR);
    } else {
        feed->piece = feed->rest;
        feed->rest = next_line(feed->rest, feed->end);
        feed->piece_size = (size_t)(feed->rest - feed->piece);
    }
}

static int feed_read(void *context, unsigned char *buffer, size_t room, size_t *filled)
{
    struct yaml_feed *feed = context;

    for (*filled = 0; *filled < room && (feed->piece_size > 0 || feed->rest < feed->end);) {
        if (feed->piece_size == 0) {
            load_piece(feed);
        }
        size_t size = feed->piece_size < room - *filled ? feed->piece_size : room - *filled;

        memcpy(buffer + *filled, feed->piece, size);
        *filled += size;
        feed->piece += size;
        feed->piece_size -= size;
    }
    return 1;
}

void yaml_events_init(struct yaml_events *events, const char *text, size_t size, bool is_json)
{
    const char *start = size > 0 ? text : "";

    *events = (struct yaml_events){.text = start,
                                   .feed = {.rest = start, .end = start + size},
                                   .json.at = is_json ? start : NULL};
    memory_check(yaml_parser_initialize(&events->parser) ? events : NULL);
    yaml_parser_set_input(&events->parser, feed_read, &events->feed);
}

void yaml_events_done(struct yaml_events *events)
{
    if (events->json.at == NULL) {
        yaml_event_delete(&events->current);
    }
    json_events_done(&events->json);
    yaml_parser_delete(&events->parser);
}

/* Decoding runs ahead of the scanner, and reports only an offset in what it was fed. */
static size_t undecodable_line(const struct yaml_events *events)
{
    struct yaml_feed feed = {.rest = events->text, .end = events->feed.end};
    size_t line = 1;

    for (size_t fed = 0; feed.rest < feed.end;) {
        load_piece(&feed);
        fed += feed.piece_size;
        if (fed > events->parser.problem_offset) {
            break;
        }
        line += feed.piece_size > 0 && feed.piece[feed.piece_size - 1] == '\n';
    }
    return line;
}

/* The parser often notices one line late. */
static bool blames_odd_space(const struct yaml_events *events, size_t line, struct error *err)
{
    const char *end = events->feed.end;
    const char *at = events->text;

    for (size_t number = 1; number <= line && at < end; number++, at = next_line(at, end)) {
        at += starts_with(at, end, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
        const char *found =
            number + 1 >= line && !is_separator(at, end) ? odd_space_in_line(at, end) : NULL;

        if (found != NULL) {
            odd_space_report(found, end, number, err);
            return true;
        }
    }
    return false;
}

/* libyaml stops at the character, and does not say which it is. */
static const char *advice_on_character(const yaml_parser_t *parser)
{
    return *parser->buffer.pointer == '\t'  ? "; it is a tab, so indent with spaces"
           : *parser->buffer.pointer == '`' ? "; it is a `, so remove the code fence or add quotes"
                                            : "; put the value in quotes";
}

static bool report_syntax_error(const struct yaml_events *events, struct error *err)
{
    const yaml_parser_t *parser = &events->parser;
    const char *problem = memory_check((void *)parser->problem);
    /* Noticed only at the next line, which is innocent. */
    bool is_of_key = text_equal(parser->context, "while scanning a simple key");
    size_t line = (is_of_key ? parser->context_mark.line : parser->problem_mark.line) + 1;
    const char *advice =
        text_ends_with(problem, "<document start>")         ? "; is a --- missing above this line?"
        : text_ends_with(problem, "cannot start any token") ? advice_on_character(parser)
        : parser->encoding != YAML_UTF8_ENCODING
            ? "; look for a non-breaking space or a ---#, or save the file as UTF-8"
            : "";

    if (parser->error == YAML_READER_ERROR) {
        return error_set(err, "line %zu: %s; save the file as UTF-8", undecodable_line(events),
                         problem);
    }
    if (blames_odd_space(events, line, err)) {
        return false;
    }
    if (parser->context != NULL && !is_of_key) {
        return error_set(err, "line %zu: %s %s that starts on line %zu%s", line, problem,
                         parser->context, parser->context_mark.line + 1, advice);
    }
    return error_set(err, "line %zu: %s%s", line, problem, advice);
}

bool yaml_events_next(struct yaml_events *events, struct error *err)
{
    if (events->json.at != NULL) {
        json_events_next(&events->json, &events->current);
        return true;
    }
    yaml_event_delete(&events->current);
    return yaml_parser_parse(&events->parser, &events->current) || report_syntax_error(events, err);
}
