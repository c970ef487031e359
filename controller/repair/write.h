/* The write of a repair. It trusts no cache: the object and all that it depends on are read live
 * and judged again, and the write is conditional on the version that was judged. */
#pragma once

#include "controller/inspection.h"

/* Start from {0}. */
struct repair_write {
    unsigned rules;     /* those that the write serves */
    json_object *live;  /* NULL for a deleted object */
    json_object *patch; /* for a deleted object, all of it; NULL if no write is needed after all */
};

void repair_write_done(struct repair_write *write);

/* For the chosen rules, a bit each. */
enum kube_status repair_write_prepare(const struct inspection *inspection, unsigned rules,
                                      struct repair_write *out, struct error *err);

enum kube_status repair_write_send(const struct inspection *inspection,
                                   const struct repair_write *write, struct error *err);
