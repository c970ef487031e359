/* Judges the inspected object again from live reads, before something is done that a stale view
 * would make wrong. Each object is read once, so that a check and a fix rest on the same version.
 */
#pragma once

#include "controller/inspection.h"

/* Start from {0}, and do not move it. */
struct second_look {
    struct judgement judgement; /* its object is whole */
    struct reading reading;
};

#define AUTO_SECOND_LOOK AUTO(second_look_done)
void second_look_done(struct second_look *look);

/* Leaves the inspection's record as it is. */
enum kube_status second_look_take(const struct inspection *inspection, struct second_look *look,
                                  struct error *err);
