#include "tests/unit/unit.h"

#include "audit/plan.h"

static void expect_plan(const char *metadata, struct finding finding, const char *wanted)
{
    AUTO_JSON json_object *settings = unit_doc_new("rules: {placement: {repair: true}}");
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO_JSON json_object *object = doc_object_new();
    struct error err;

    assert_true(config_parse(settings, &config, &err));
    doc_set(object, "metadata", unit_doc_new(metadata));
    struct subject subject = {.config = config,
                              .kind = finding.rule == RULE_RBAC
                                          ? kind_find("rbac.authorization.k8s.io", "Role")
                                          : kind_find("apps", "DaemonSet"),
                              .namespace = object_namespace(object),
                              .object = object};
    struct plan plan = plan_for(&subject, &finding);
    AUTO_FREE char *words = plan_describe(&subject, &finding);

    unit_assert_contains(words, wanted);
    assert_int_equal(plan.obstacle == NULL, plan.writes || plan.nudges);
}

UNIT_TEST(a_known_fix_is_written_and_an_operator_nudged_first)
{
    AUTO_JSON json_object *patch = doc_array_new();

    expect_plan("{}", (struct finding){.rule = RULE_PLACEMENT, .patch = patch},
                "roll its pods with []");
    expect_plan("{}", (struct finding){.rule = RULE_RBAC, .patch = patch},
                "nudge its operator, then make it again");
    expect_plan("{}",
                (struct finding){.rule = RULE_RBAC, .path = (char[]){"/rules"}, .patch = patch},
                "nudge its operator, then restore the baseline with []");
    expect_plan("{}", (struct finding){.rule = RULE_UPGRADE},
                "nudge its operator (if rules.upgrade.repair were on)");
}

UNIT_TEST(each_obstacle_stops_a_known_fix)
{
    AUTO_JSON json_object *patch = doc_array_new();
    struct finding fixable = {.rule = RULE_PLACEMENT, .patch = patch};

    expect_plan("{namespace: kube-system}", fixable, "only report it: its namespace is excluded");
    expect_plan("annotations: {" BREAK_GLASS_ANNOTATION ": a}", fixable, "someone broke glass");
    expect_plan("{}", (struct finding){.patch = patch, .guessed = true}, "no profile confirms");
    expect_plan("{}", (struct finding){.patch = patch, .result = FINDING_UNKNOWN}, "is unknown");
    expect_plan("{}", (struct finding){.rule = RULE_PLACEMENT}, "no safe fix");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_fix_is_written_and_an_operator_nudged_first),
        cmocka_unit_test(each_obstacle_stops_a_known_fix),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
