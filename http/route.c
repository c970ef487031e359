#include "http/route.h"

void http_reply_text(struct http_reply *reply, unsigned status, const char *format, ...)
{
    AUTO_TEXT struct text line = {0};
    va_list arguments;

    va_start(arguments, format);
    text_vprintf(&line, format, arguments);
    va_end(arguments);
    reply->status = status;
    reply->content_type = "text/plain; charset=utf-8";
    text_truncate(&reply->body, 0);
    text_append_printable(&reply->body, line.data);
    text_append(&reply->body, "\n");
}
