/* What `check` or `audit` met and did not check, and why. */
#pragma once

#include <stdio.h>

#include "base/json/doc.h"

enum passed_over_reason {
    PASSED_HELM_TEMPLATE,
    PASSED_KUSTOMIZE_PATCH,
    PASSED_HELM_RELEASE,
    PASSED_APPLICATION,
    PASSED_HELM_CHART,
    PASSED_KUSTOMIZATION,
    PASSED_EXCLUDED,
    PASSED_KUSTOMIZE_DATA,
    PASSED_COMMENTED_JSON,
    PASSED_UNREADABLE,
    PASSED_UNLISTED,
};

/* An element of the JSON output's "passedOver", without its place. `detail` may be NULL. */
json_object *passed_over_entry_new(enum passed_over_reason reason, const char *detail);

bool passed_over_is(const json_object *entry, enum passed_over_reason reason);

/* Whether any of the list stands for objects that will reach a cluster. */
bool passed_over_hides_objects(const json_object *list);

/* A few lines for each reason, and nothing for an empty list. */
void passed_over_print(const json_object *list, FILE *out);
