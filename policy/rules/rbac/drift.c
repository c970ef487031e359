#include "policy/rules/rbac/drift.h"

#include <string.h>

#include "base/json/pointer.h"
#include "model/unordered.h"
#include "policy/rules/rbac/authorship.h"
#include "policy/rules/rbac/managed.h"

#define REMEDY "restart the operator behind %s, so that it writes the object again"

struct witness {
    const json_object *content;
    const char *name;
    bool restores; /* whoever emptied the role could also have forged an annotation */
};

static void compare(const struct subject *subject, const char *manager, const char *field,
                    const struct witness *witness, struct findings *out)
{
    const json_object *found = doc_at(subject->object, field);
    const json_object *wanted = doc_at(witness->content, field);

    if (unordered_equal(found, wanted)) {
        return;
    }
    AUTO_FREE char *path = pointer_join("", field);
    AUTO_FREE char *difference = managed_describe_difference(found, wanted);
    struct finding *finding =
        findings_add(out, subject, FINDING_VIOLATION, path, "%s differs from %s: it is left %s",
                     field, witness->name, difference);
    finding_set_remedy(finding, REMEDY, manager)->severity = SEVERITY_HIGH;
    finding_set_values(finding, found, wanted);
    if (witness->restores) {
        finding->patch = doc_array_new();
        patch_append(finding->patch, wanted != NULL ? "add" : "remove", path, doc_copy(wanted));
    }
}

static void check_author(const struct subject *subject, const char *manager, const char *field,
                         struct findings *out)
{
    const json_object *entry = authorship_by_hand(subject->object, field);
    const json_object *found = doc_at(subject->object, field);

    if (entry != NULL && authorship_has_operator(subject->config, subject->object, entry)) {
        AUTO_FREE char *path = pointer_join("", field);
        struct finding *finding =
            findings_add(out, subject, FINDING_VIOLATION, path, "%s was set to %s by hand, with %s",
                         field, doc_is_empty(found) ? "empty" : finding_show(found).text,
                         doc_string_at(entry, "manager"));

        finding_set_remedy(finding, REMEDY, manager)->severity = SEVERITY_HIGH;
        finding_set_values(finding, found, NULL);
    }
}

static json_object *last_applied_new(const struct subject *subject, struct findings *out)
{
    const struct profile *profile = managed_profile(subject->config, subject->object);
    const char *key = profile != NULL ? profile->rbac_record_annotation : NULL;
    const char *text = key != NULL ? object_annotation(subject->object, key) : NULL;
    AUTO_JSON json_object *last_applied = NULL;
    struct error why = {"it is not a JSON object"};

    if (text != NULL &&
        (!doc_parse(text, strlen(text), &last_applied, &why) || doc_object(last_applied) == NULL)) {
        AUTO_FREE char *path = pointer_join("/metadata/annotations", key);

        findings_add(out, subject, FINDING_UNKNOWN, path,
                     "the operator's record in %s is unreadable: %s", key, why.message);
        return NULL;
    }
    return STEAL(last_applied);
}

void drift_check(const struct subject *subject, struct findings *out)
{
    AUTO_FREE char *manager = managed_by(subject->config, subject->object);

    if (manager == NULL) {
        return;
    }
    AUTO_JSON json_object *last_applied = last_applied_new(subject, out);
    struct witness baseline = {subject->observed, "what its operator last wrote", true};
    struct witness applied = {last_applied, "the operator's own record", false};

    for (const char *const *field = managed_fields; *field != NULL; field++) {
        size_t before = out->count;

        if (text_equal(*field, "rules") &&
            !doc_is_empty(doc_at(baseline.content != NULL ? baseline.content : subject->object,
                                 "aggregationRule"))) {
            continue;
        }
        if (baseline.content != NULL) {
            compare(subject, manager, *field, &baseline, out);
        }
        if (last_applied != NULL && out->count == before) {
            compare(subject, manager, *field, &applied, out);
        }
        if (last_applied == NULL && baseline.content == NULL) {
            check_author(subject, manager, *field, out);
        }
    }
}
