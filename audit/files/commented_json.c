#include "audit/files/commented_json.h"

/* 0 if there is none. */
static size_t first_comment_line(const char *at)
{
    bool in_string = false;

    for (size_t line = 1; *at != '\0'; at++) {
        if (!in_string && at[0] == '/' && (at[1] == '/' || at[1] == '*')) {
            return line;
        }
        line += *at == '\n';
        in_string ^= *at == '"';
        at += at[0] == '\\' && at[1] != '\0';
    }
    return 0;
}

json_object *commented_json_parse(const struct text *text, size_t *line)
{
    const char *start = text_string(text);

    start += text_starts_with(start, BYTE_ORDER_MARK) ? strlen(BYTE_ORDER_MARK) : 0;
    *line = text->size <= COMMENTED_JSON_LIMIT ? first_comment_line(start) : 0;
    if (*line == 0) {
        return NULL;
    }
    /* Unless it is told to be strict, json-c takes comments and trailing commas. */
    AUTO_FREE char *ended = text_format("%s\n", start);
    json_tokener *tokener = memory_check(json_tokener_new_ex(DOC_DEPTH_LIMIT));
    AUTO_JSON json_object *value = json_tokener_parse_ex(tokener, ended, (int)strlen(ended) + 1);
    bool is_whole = json_tokener_get_parse_end(tokener) >= strlen(ended);

    json_tokener_free(tokener);
    return is_whole ? STEAL(value) : NULL;
}
