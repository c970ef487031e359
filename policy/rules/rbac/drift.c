/* The rbac rule with no request to judge: finds a managed role or binding that was edited earlier.
 *
 * Reads: rules, aggregationRule, subjects, metadata.managedFields, the annotation that the profile
 * names as the operator's record, and the controller's baseline. */
#include <string.h>

#include "base/json/pointer.h"
#include "model/unordered.h"
#include "policy/rule.h"
#include "policy/rules/rbac/authorship.h"
#include "policy/rules/rbac/managed.h"

#define WAY_OUT "restart the operator behind %s, so that it writes the object again"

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
    struct finding *finding = rule_report(subject, out, FINDING_VIOLATION, path,
                                          "%s differs from %s: it is left %s; " WAY_OUT, field,
                                          witness->name, difference, manager);
    finding->found = doc_share(found);
    finding->wanted = doc_share(wanted);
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

        rule_report(subject, out, FINDING_VIOLATION, path,
                    "%s was set to %s by hand, with %s; " WAY_OUT, field,
                    doc_is_empty(found) ? "empty" : finding_show(found).text,
                    doc_string_at(entry, "manager"), manager)
            ->found = doc_share(found);
    }
}

static json_object *record_new(const struct subject *subject, struct findings *out)
{
    const struct profile *profile = managed_profile(subject->config, subject->object);
    const char *key = profile != NULL ? profile->rbac_record_annotation : NULL;
    const char *text = key != NULL ? object_annotation(subject->object, key) : NULL;
    AUTO_JSON json_object *record = NULL;
    struct error why = {"it is not a JSON object"};

    if (text != NULL &&
        (!doc_parse(text, strlen(text), &record, &why) || doc_object(record) == NULL)) {
        AUTO_FREE char *path = pointer_join("/metadata/annotations", key);

        rule_report(subject, out, FINDING_UNKNOWN, path,
                    "the operator's record in %s is unreadable: %s", key, why.message);
        return NULL;
    }
    return STEAL(record);
}

void rbac_drift_check(const struct subject *subject, struct findings *out)
{
    AUTO_FREE char *manager = managed_by(subject->config, subject->object);

    if (manager == NULL) {
        return;
    }
    AUTO_JSON json_object *record = record_new(subject, out);
    struct witness baseline = {subject->baseline, "what its operator last wrote", true};
    struct witness recorded = {record, "the operator's own record", false};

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
        if (record != NULL && out->count == before) {
            compare(subject, manager, *field, &recorded, out);
        }
        if (record == NULL && baseline.content == NULL) {
            check_author(subject, manager, *field, out);
        }
    }
}
