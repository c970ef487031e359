/* The write of a repair. It trusts no cache: the object and all that it depends on are read live
 * and judged again, and the write is conditional on the version that was judged. */
#pragma once

#include "controller/inspection.h"

/* Start from {0}. */
struct repair_write {
    rule_set rules;     /* those that the write serves */
    json_object *live;  /* NULL for a deleted object */
    json_object *patch; /* for a deleted object, all of it; NULL if no write is needed after all */
};

void repair_write_done(struct repair_write *write);

/* For the rules that the inspection's decision says to write. */
enum kube_status repair_write_prepare(const struct inspection *inspection, struct repair_write *out,
                                      struct error *err);

/* What any repair of the object moves; "" for one that does not exist. */
char *repair_write_version(const struct inspection *inspection, const json_object *live);

/* For the attempt in the record: KUBE_OK if its write has happened, KUBE_REFUSED if it has not, and
 * KUBE_FAILED if the object cannot be read. */
enum kube_status repair_write_verify(const struct inspection *inspection);

/* KUBE_FAILED only if it may have happened. */
enum kube_status repair_write_send(const struct inspection *inspection,
                                   const struct repair_write *write, struct error *err);
