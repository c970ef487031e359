#include "tests/unit/unit.h"

#include "policy/repair.h"

enum {
    NOW_S = 100000,
    GRACE_MS = 10000
};

/* An object with one violation that has a fix, first seen at 0 ms. */
struct scene {
    struct config *config;
    json_object *object;
    struct subject subject;
    struct findings findings;
    struct repair_history history;
    struct drift_timers timers[MOST_RULES];
    struct repair_decision decision;
};

#define AUTO_SCENE AUTO(scene_done)

static void scene_done(struct scene *scene)
{
    repair_decision_done(&scene->decision);
    findings_done(&scene->findings);
    json_object_put(scene->object);
    config_free(scene->config);
}

static struct scene scene_of(const char *rule, const char *object)
{
    AUTO_FREE char *settings = text_format("rules: {%s: {repair: true}}", rule);
    struct scene scene = {.config = unit_config_new(settings), .object = unit_doc_new(object)};

    scene.subject = (struct subject){.config = scene.config,
                                     .kind = kind_find("apps", "Deployment"),
                                     .namespace = object_namespace(scene.object),
                                     .object = scene.object,
                                     .now = NOW_S,
                                     .rule = config_find_rule(scene.config, rule)};
    findings_add(&scene.findings, &scene.subject, FINDING_VIOLATION, "/a", "wrong")->patch =
        doc_array_new();
    return scene;
}

/* What it does now, or else why it never will. */
static const char *decide(struct scene *scene, int64_t now_ms)
{
    repair_decision_done(&scene->decision);
    scene->decision = repair_decide(&(struct repair_case){&scene->subject, &scene->findings,
                                                          &scene->history, scene->timers, now_ms});
    return scene->decision.nudge != 0     ? "nudge"
           : scene->decision.write != 0   ? "write"
           : scene->decision.give_up != 0 ? "give up"
                                          : text_or(scene->decision.plans[0].obstacle, "wait");
}

static struct write_times three_since(time_t first)
{
    return (struct write_times){{first, first + 1, first + 2}, 3};
}

UNIT_TEST(a_fix_is_written_once_the_grace_period_is_over_and_only_if_asked_for)
{
    AUTO_SCENE struct scene scene = scene_of("placement", "{}");

    assert_string_equal(decide(&scene, GRACE_MS - 1), "wait");
    assert_int_equal(scene.decision.again_ms, GRACE_MS);
    assert_string_equal(decide(&scene, GRACE_MS), "write");
    scene.config->settings.of[scene.subject.rule].repair = false;
    assert_string_equal(decide(&scene, GRACE_MS), "wait");
    assert_true(scene.decision.plans[0].writes);
}

UNIT_TEST(the_operator_gets_a_second_grace_period_after_a_nudge)
{
    AUTO_SCENE struct scene scene = scene_of("rbac", "{}");

    assert_string_equal(decide(&scene, GRACE_MS), "nudge");
    scene.timers[scene.subject.rule].nudged_ms = GRACE_MS + 5;
    assert_string_equal(decide(&scene, 2 * GRACE_MS), "wait");
    assert_string_equal(decide(&scene, scene.decision.again_ms), "write");
}

UNIT_TEST(a_nudge_that_cannot_be_sent_holds_no_write_back)
{
    AUTO_SCENE struct scene scene = scene_of("rbac", "{}");

    scene.history.nudges = three_since(NOW_S - 10);
    assert_string_equal(decide(&scene, GRACE_MS), "write");
    scene.history.nudges.count = 0;
    scene.timers[scene.subject.rule].nudge_refused = true;
    assert_string_equal(decide(&scene, GRACE_MS), "write");
    json_object_put(STEAL(scene.findings.items[0].patch));
    assert_string_equal(decide(&scene, GRACE_MS), "nudge");
}

UNIT_TEST(a_fourth_repair_waits_for_the_hour_and_a_fight_for_ever)
{
    AUTO_SCENE struct scene scene = scene_of("placement", "{}");

    scene.history.repairs = three_since(NOW_S - 3599);
    assert_string_equal(decide(&scene, GRACE_MS), "give up");
    scene.history.given_up = scene.decision.give_up;
    assert_string_equal(decide(&scene, GRACE_MS), "it has had three repairs within an hour");
    assert_int_equal(scene.decision.again_ms, GRACE_MS + 1000);
    scene.subject.now++;
    assert_string_equal(decide(&scene, GRACE_MS), "write");
    scene.history.given_up_as_undone = true;
    assert_string_equal(decide(&scene, GRACE_MS),
                        "its last repair was undone, so Holdfast has given up");
}

UNIT_TEST(each_obstacle_stops_a_known_fix)
{
    AUTO_SCENE struct scene excluded = scene_of("placement", "metadata: {namespace: kube-system}");
    AUTO_SCENE struct scene paused = scene_of("rollout", "spec: {paused: true}");
    AUTO_SCENE struct scene glass =
        scene_of("placement", "metadata: {annotations: {" BREAK_GLASS_ANNOTATION ": a}}");
    struct finding *finding = memory_check(glass.findings.items);

    assert_string_equal(decide(&excluded, GRACE_MS), "its namespace is excluded");
    assert_string_equal(decide(&paused, GRACE_MS), "it is paused");
    unit_assert_contains(decide(&glass, GRACE_MS), "someone broke glass");
    glass.history.spent_break_glass = (char[]){"a"};
    assert_string_equal(decide(&glass, GRACE_MS), "write");
    finding->basis = BASIS_INFERRED;
    assert_string_equal(decide(&glass, GRACE_MS), "no profile confirms the fix");
    finding->basis = BASIS_PROFILE;
    json_object_put(STEAL(finding->patch));
    assert_string_equal(decide(&glass, GRACE_MS), "Holdfast has no safe fix");
    finding->result = FINDING_UNKNOWN;
    assert_string_equal(decide(&glass, GRACE_MS), "what is unknown is never repaired");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_fix_is_written_once_the_grace_period_is_over_and_only_if_asked_for),
        cmocka_unit_test(the_operator_gets_a_second_grace_period_after_a_nudge),
        cmocka_unit_test(a_nudge_that_cannot_be_sent_holds_no_write_back),
        cmocka_unit_test(a_fourth_repair_waits_for_the_hour_and_a_fight_for_ever),
        cmocka_unit_test(each_obstacle_stops_a_known_fix),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
