/* A report's output formats. */
#pragma once

#include <stdio.h>

#include "report/report.h"

void format_text(const struct report *report, FILE *out);
void format_json(const struct report *report, FILE *out);
void format_sarif(const struct report *report, FILE *out);
void format_html(const struct report *report, FILE *out); /* needs the report's overviews */

/* "FILE:LINE: ", as far as those are known. */
void format_place(const char *file, size_t line, FILE *out);

typedef json_object *format_convert(const struct report *report, const struct entry *entry);

/* The JSON output with an empty list of findings, and one element of that list. */
json_object *format_document_new(const struct report *report);
format_convert format_finding_new;

/* Prints the document with the report's findings, each as `convert` makes it, in place of the one
 * empty list in it that stands under `key`. Only one finding is a tree at a time. */
void format_with_findings(const struct report *report, const json_object *document, const char *key,
                          format_convert *convert, FILE *out);
