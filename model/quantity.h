/* Resource quantities, which the API server rewrites: 0.5 comes back as 500m, 1024Mi as 1Gi. */
#pragma once

#include "base/json/doc.h"

bool quantity_equal(const json_object *a, const json_object *b);
bool quantity_exceeds(const json_object *a, const json_object *b);

/* In thousandths of a core and of a byte. */
struct amounts {
    double cpu;
    double memory;
};

/* In thousandths; zero for what is no quantity. */
double quantity_amount(const json_object *value);

/* Of a map such as a container's requests; zero for what it lacks. */
struct amounts quantity_amounts(const json_object *list);
