#include "kube/url.h"

#include <curl/curl.h>
#include <string.h>

void url_append_escaped(struct text *url, const char *text)
{
    char *escaped = memory_check(curl_easy_escape(NULL, text, 0));

    text_append(url, escaped);
    curl_free(escaped);
}

bool url_is_segment(const char *text)
{
    return !text_is_empty(text) && !text_equal(text, ".") && !text_equal(text, "..") &&
           strpbrk(text, "/%") == NULL;
}

bool url_append_segment(struct text *url, const char *what, const char *segment, struct error *err)
{
    if (!url_is_segment(segment)) {
        return error_set(err, "\"%.300s\" is not a valid %s", text_or(segment, ""), what);
    }
    text_append(url, "/");
    url_append_escaped(url, segment);
    return true;
}

bool url_append_group(struct text *url, const char *group, const char *version, struct error *err)
{
    text_append(url, text_is_empty(group) ? "/api" : "/apis");
    return (text_is_empty(group) || url_append_segment(url, "API group", group, err)) &&
           (version == NULL || url_append_segment(url, "API version", version, err));
}

void url_append_query(struct text *url, const char *key, const char *value)
{
    if (!text_is_empty(value)) {
        text_printf(url, "%c%s=", strchr(text_string(url), '?') == NULL ? '?' : '&', key);
        url_append_escaped(url, value);
    }
}

char *url_without_login_new(const char *text, char **login)
{
    struct text bare = {0};

    for (const char *start = strstr(text, "://"); start != NULL; start = strstr(text, "://")) {
        start += strlen("://");
        text_append_bytes(&bare, text, (size_t)(start - text));
        for (text = start + strcspn(start, "/?#"); text > start && text[-1] != '@';) {
            text--;
        }
        if (text > start && login != NULL && *login == NULL) {
            *login = text_format("%.*s", (int)(text - 1 - start), start);
        }
    }
    text_append(&bare, text);
    return text_steal(&bare);
}
