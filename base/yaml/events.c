#include "base/yaml/events.h"

#include "base/yaml/odd_space.h"

#define SEPARATOR "---"

/* To kubectl, any kind of space and then a comment may follow the dashes, with no gap. */
static bool is_separator(const char *line)
{
    if (!text_starts_with(line, SEPARATOR)) {
        return false;
    }
    const char *at = line + strlen(SEPARATOR);
    while (*at == ' ' || *at == '\t' || odd_space_size(at) > 0) {
        at += *at == ' ' || *at == '\t' ? 1 : odd_space_size(at);
    }
    return *at == '\0' || *at == '#' || *at == '\r' || *at == '\n';
}

/* Files that were joined keep their byte order marks, which libyaml takes only at the start. */
static void tidy(struct text *text)
{
    const char *end = text->data + text->size;
    size_t kept = 0;

    for (char *line = text->data; line < end;) {
        while (text_starts_with(line, BYTE_ORDER_MARK)) {
            line += strlen(BYTE_ORDER_MARK);
        }
        if (is_separator(line)) {
            memset(line + strlen(SEPARATOR), ' ', strcspn(line, "\r\n") - strlen(SEPARATOR));
        }
        const char *newline = memchr(line, '\n', (size_t)(end - line));
        size_t size = (size_t)((newline != NULL ? newline + 1 : end) - line);

        memmove(text->data + kept, line, size);
        kept += size;
        line += size;
    }
    text_truncate(text, kept);
}

void yaml_events_init(struct yaml_events *events, struct text *text, bool is_json)
{
    text_reserve(text, 0);
    tidy(text);
    *events = (struct yaml_events){.text = text->data, .json.at = is_json ? text->data : NULL};
    memory_check(yaml_parser_initialize(&events->parser) ? events : NULL);
    yaml_parser_set_input_string(&events->parser, (const unsigned char *)text->data, text->size);
}

void yaml_events_done(struct yaml_events *events)
{
    if (events->json.at == NULL) {
        yaml_event_delete(&events->current);
    }
    json_events_done(&events->json);
    yaml_parser_delete(&events->parser);
}

bool yaml_fault_of_odd_space(struct yaml_fault *fault, size_t line, const char *found)
{
    return yaml_fault_set(fault, line,
                          "%s is read as text, and not as indentation or a gap; use plain spaces, "
                          "or quotes if it is text",
                          odd_space_name(found));
}

/* libyaml stops at the character, and does not say which it is. */
static const char *advice_on_character(const yaml_parser_t *parser)
{
    return *parser->buffer.pointer == '\t'  ? "; it is a tab, so indent with spaces"
           : *parser->buffer.pointer == '`' ? "; it is a `, so remove the code fence or add quotes"
                                            : "; put the value in quotes";
}

static bool report_syntax_error(const struct yaml_events *events, struct yaml_fault *fault)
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
        /* Decoding runs ahead of the scanner, and reports only an offset. */
        line = text_line_number(events->text, events->text + parser->problem_offset);
        return yaml_fault_set(fault, line, "%s; save the file as UTF-8", problem);
    }
    /* The parser often notices one line late. */
    for (size_t suspect = line > 1 ? line - 1 : line; suspect <= line; suspect++) {
        const char *odd_space = odd_space_in_line(text_line_at(events->text, suspect));

        if (odd_space != NULL) {
            return yaml_fault_of_odd_space(fault, suspect, odd_space);
        }
    }
    if (parser->context != NULL && !is_of_key) {
        return yaml_fault_set(fault, line, "%s %s that starts on line %zu%s", problem,
                              parser->context, parser->context_mark.line + 1, advice);
    }
    return yaml_fault_set(fault, line, "%s%s", problem, advice);
}

bool yaml_events_next(struct yaml_events *events, struct yaml_fault *fault)
{
    if (events->json.at != NULL) {
        json_events_next(&events->json, &events->current);
        return true;
    }
    yaml_event_delete(&events->current);
    return yaml_parser_parse(&events->parser, &events->current) ||
           report_syntax_error(events, fault);
}
