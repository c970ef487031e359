/* Where objects were read. */
#pragma once

#include "base/table.h"
#include "report/report.h"

struct origin {
    char *file;          /* as the user would write it */
    char *resolved;      /* the same for every way of writing it */
    const char *operand; /* that led to it, and that `file` starts with; or NULL */
    size_t rank;         /* its objects replace their copies of a lower rank */
    bool is_piped;       /* standard input */
    bool is_rendered;    /* a program made the objects from the file, so they have no line in it */
    bool is_related;     /* read only because it may bear on the files that were named */
};

/* Start from {0}. */
struct origins {
    struct origin **items;
    size_t count;
    struct table first_by_resolved;
};

/* Lends a new one, which is like `model` but for its file. */
struct origin *origins_add(struct origins *origins, const char *file, const struct origin *model);
void origins_done(struct origins *origins);

bool origins_have(const struct origins *origins, const char *resolved);
/* The named files must have been added before the related ones. */
bool origins_have_named(const struct origins *origins, const char *resolved);

/* Greatest for one file. Otherwise it grows with the folders that hold both, and then with the
 * names that their other folders share, as apps/staging and infrastructure/staging do. */
size_t origin_nearness(const struct origin *a, const struct origin *b);

/* A related file is nobody's fault just now, so it is only passed over. */
void origin_report_error(const struct origin *origin, size_t line, const char *message,
                         struct report *report);

/* Says nothing of a related file. */
void origin_pass_over(const struct origin *origin, enum passed_over_reason reason,
                      struct report *report);
