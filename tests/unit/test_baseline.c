#include "tests/unit/unit.h"

#include "policy/evaluate.h"
#include "policy/rules/rbac/baseline.h"

#define MANAGED "labels: {app.kubernetes.io/managed-by: a-operator}"
#define BY(manager, field) "managedFields: [{manager: " manager ", fieldsV1: {'f:" field "': {}}}]"

static void expect_after(json_object *record, const char *object_yaml, const char *wanted)
{
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    AUTO_JSON json_object *object = unit_doc_new(object_yaml);
    struct subject subject = {
        .config = config, .kind = kind_find(RBAC_GROUP, "Role"), .object = object};
    AUTO_JSON json_object *observations = rules_observe(&subject, record);

    unit_assert_doc(doc_at(observations, "rbac"), wanted);
    unit_assert_doc(doc_at(record, "baseline"), wanted);
}

UNIT_TEST(it_follows_the_operator_and_never_a_person)
{
    AUTO_JSON json_object *record = doc_object_new();

    expect_after(record, "{metadata: {" MANAGED ", " BY("kubectl-edit", "rules") "}, rules: [a]}",
                 "null");
    expect_after(record, "{metadata: {" MANAGED ", " BY("operator", "rules") "}, rules: [b]}",
                 "{" MANAGED ", rules: [b]}");
    expect_after(record, "{metadata: {" MANAGED ", " BY("kubectl-edit", "rules") "}, rules: [c]}",
                 "{" MANAGED ", rules: [b]}");
    expect_after(record, "{metadata: {" MANAGED ", " BY("operator", "rules") "}, rules: [d]}",
                 "{" MANAGED ", rules: [d]}");
}

UNIT_TEST(a_field_that_somebody_removed_is_remembered)
{
    AUTO_JSON json_object *record = unit_doc_new("{baseline: {subjects: [a]}}");

    expect_after(record, "{metadata: {" MANAGED "}}", "{" MANAGED ", subjects: [a]}");
}

UNIT_TEST(an_operator_may_empty_a_field_and_a_person_adds_no_label)
{
    AUTO_JSON json_object *record = unit_doc_new("{baseline: {rules: [a]}}");

    expect_after(record,
                 "metadata: {labels: {app.kubernetes.io/managed-by: a-operator, team: a}, "
                 "managedFields: [{manager: kubectl-label, fieldsV1: {'f:metadata': {'f:labels': "
                 "{'f:team': {}}}}}, {manager: operator, fieldsV1: {'f:rules': {}, 'f:metadata': "
                 "{'f:labels': {'f:app.kubernetes.io/managed-by': {}}}}}]}",
                 "{" MANAGED "}");
}

UNIT_TEST(aggregated_rules_are_not_kept)
{
    AUTO_JSON json_object *record = doc_object_new();

    expect_after(record, "{metadata: {" MANAGED "}, aggregationRule: {a: b}, rules: [a]}",
                 "{" MANAGED ", aggregationRule: {a: b}}");
}

UNIT_TEST(an_unmanaged_exempt_or_terminating_object_loses_it)
{
    static const char *const objects[] = {
        "{metadata: {}}",
        "{metadata: {" MANAGED ", annotations: {holdfast.dev/ignore: rbac}}}",
        "{metadata: {" MANAGED ", deletionTimestamp: now}}",
    };

    for (size_t i = 0; i < ARRAY_LEN(objects); i++) {
        AUTO_JSON json_object *record = unit_doc_new("{baseline: {rules: [a]}}");

        expect_after(record, objects[i], "null");
    }
}

UNIT_TEST(a_baseline_makes_a_whole_object)
{
    AUTO_JSON json_object *baseline = unit_doc_new("baseline: {labels: {a: b}, rules: [a]}");
    AUTO_JSON json_object *object =
        baseline_object_new(kind_find("rbac.authorization.k8s.io", "Role"),
                            &(struct object_key){.namespace = "scan", .name = "r"}, baseline);

    unit_assert_doc(object, "{apiVersion: rbac.authorization.k8s.io/v1, kind: Role, rules: [a],"
                            " metadata: {name: r, namespace: scan, labels: {a: b}}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(it_follows_the_operator_and_never_a_person),
        cmocka_unit_test(a_field_that_somebody_removed_is_remembered),
        cmocka_unit_test(an_operator_may_empty_a_field_and_a_person_adds_no_label),
        cmocka_unit_test(aggregated_rules_are_not_kept),
        cmocka_unit_test(an_unmanaged_exempt_or_terminating_object_loses_it),
        cmocka_unit_test(a_baseline_makes_a_whole_object),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
