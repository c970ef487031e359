#include "audit/files/tie.h"

#include <stdlib.h>

void tie_done(struct tie *tie)
{
    free(tie->copies);
    *tie = (struct tie){0};
}

void tie_offer(struct tie *tie, const struct origin *viewer, struct tied_copy copy)
{
    size_t nearness = viewer != NULL ? origin_nearness(viewer, copy.packed->origin) : 0;

    if (nearness < tie->nearness) {
        return;
    }
    if (viewer == NULL || nearness > tie->nearness) {
        tie->count = 0;
    } else if (tie->count > 0 && text_equal(tie->copies[tie->count - 1].packed->origin->resolved,
                                            copy.packed->origin->resolved)) {
        tie->count--;
    }
    tie->nearness = nearness;
    tie->copies = memory_grow(tie->copies, tie->count, sizeof *tie->copies);
    tie->copies[tie->count++] = copy;
}

static bool differ(const struct packed *a, const struct packed *b, const struct shape *shape)
{
    if (text_equal(a->text, b->text)) {
        return false;
    }
    AUTO_JSON json_object *left = packed_part_new(a, shape);
    AUTO_JSON json_object *right = packed_part_new(b, shape);

    return !doc_equal(left, right);
}

static void swap(struct tie *tie, size_t a, size_t b)
{
    struct tied_copy kept = tie->copies[a];

    tie->copies[a] = tie->copies[b];
    tie->copies[b] = kept;
}

void tie_settle(struct tie *tie, const struct shape *shape)
{
    for (size_t i = 1; i < tie->count && tie->copies[0].packed->origin->is_related; i++) {
        if (!tie->copies[i].packed->origin->is_related) {
            swap(tie, 0, i);
        }
    }
    for (size_t i = 1; i < tie->count; i++) {
        if (differ(tie->copies[0].packed, tie->copies[i].packed, shape)) {
            swap(tie, 1, i);
            return;
        }
    }
    tie->count = 1;
}

void tie_explain(const struct tie *tie, struct error *why)
{
    AUTO_FREE char *more = tie->count > 2 ? text_format(", as are %zu more", tie->count - 2) : NULL;

    error_write(
        why,
        "the copies in %s and %s differ and are equally near%s; check one environment at a time",
        tie->copies[0].packed->origin->file, tie->copies[1].packed->origin->file,
        text_or(more, ""));
}
