#include "tests/unit/unit.h"

#include "policy/rules/rollout/config_digests.h"
#include "policy/rules/table.h"

#define NEW_YEAR 1767225600
#define POD(second, version)                                                                    \
    "{metadata: {creationTimestamp: '2026-01-01T00:00:" second "Z', resourceVersion: '" version \
    "'}, status: {phase: Running}}"

/* A DaemonSet that mounts one ConfigMap, and the controller's record of it. */
struct scene {
    struct config *config;
    json_object *record;
    json_object *input;
    bool read_after_subject;
    bool is_inferred;
    bool is_rolling;
    int now_s;        /* by default, the time of the source's write */
    int started_s;    /* when the controller started */
    const char *pods; /* by default, one that started before all else */
};

static void scene_done(struct scene *scene)
{
    config_free(scene->config);
    json_object_put(scene->record);
    json_object_put(scene->input);
}

static enum lookup_status list_pods(void *context, const struct list_query *query,
                                    json_object **out, struct error *why)
{
    (void)query;
    (void)why;
    *out = unit_doc_new(text_or(((struct scene *)context)->pods, "[" POD("00", "1") "]"));
    return LOOKUP_FOUND;
}

static enum lookup_status get_input(void *context, const struct object_query *query,
                                    json_object **out, struct error *why)
{
    (void)why;
    ((struct scene *)context)->read_after_subject = query->age == AGE_SINCE_SUBJECT;
    *out = doc_share(((const struct scene *)context)->input);
    return LOOKUP_FOUND;
}

static const struct lookup_source source = {get_input, .list = list_pods};

/* Whether the input counts as changed. The two times are the seconds that managedFields shows. */
static bool looks_stale(struct scene *scene, int revision, int rolled_s, const char *value,
                        int written_s)
{
    AUTO_FREE char *workload =
        text_format("{apiVersion: apps/v1, kind: DaemonSet, spec: {template: {spec: {volumes: "
                    "[{configMap: {name: "
                    "c}}]}}}, metadata: {"
                    "annotations: {holdfast.dev/rollout: 'true', "
                    "deprecated.daemonset.template.generation: '%d'},"
                    "managedFields: [{time: '2026-01-01T00:00:%02dZ', fieldsV1: {'f:spec': {}}}]}}",
                    revision, rolled_s);
    AUTO_FREE char *input =
        text_format("{data: {k: %s}, metadata: {resourceVersion: '50', managedFields: [{time: "
                    "'2026-01-01T00:00:%02dZ', fieldsV1: {'f:data': {}}}]}}",
                    value, written_s);
    AUTO_JSON json_object *object = unit_doc_new(workload);
    struct error err;

    doc_set_int(doc_ensure_object(object, "status"), "desiredNumberScheduled", scene->is_rolling);
    if (scene->config == NULL) {
        assert_true(config_parse(NULL, all_rules, &scene->config, &err));
        scene->record = doc_object_new();
    }
    json_object_put(scene->input);
    scene->input = unit_doc_new(input);
    AUTO_LOOKUP struct lookup lookup = {&source, .context = scene};
    struct subject subject = {.config = scene->config,
                              .kind = kind_of(object),
                              .object = object,
                              .now = NEW_YEAR + (scene->now_s != 0 ? scene->now_s : written_s),
                              .settings.grace_ms = 10000,
                              .watched_since = NEW_YEAR + scene->started_s,
                              .lookup = &lookup};
    AUTO_JSON json_object *inputs = config_digests_observe(&subject, scene->record);
    scene->is_inferred = doc_true_at(inputs, "inferred");
    return doc_at(inputs, "changed") != NULL;
}

UNIT_TEST(a_change_stands_until_it_is_undone)
{
    AUTO(scene_done) struct scene scene = {0};

    assert_false(looks_stale(&scene, 1, 1, "a", 5));
    assert_true(looks_stale(&scene, 1, 1, "b", 6));
    assert_true(looks_stale(&scene, 1, 1, "b", 6));
    assert_false(looks_stale(&scene, 1, 1, "a", 7));
}

UNIT_TEST(a_change_stands_while_a_running_pod_is_older)
{
    AUTO(scene_done) struct scene scene = {0};

    assert_false(looks_stale(&scene, 1, 1, "a", 5));
    scene.pods = "[" POD("06", "49") "," POD("07", "60") "]";
    assert_true(looks_stale(&scene, 1, 1, "b", 6));
    /* A later write of something else does not make the new pods stale. */
    scene.pods = "[" POD("06", "51") "," POD("07", "60") ", {status: {phase: Pending}}]";
    assert_false(looks_stale(&scene, 1, 1, "b", 9));
    scene.pods = NULL;
    assert_false(looks_stale(&scene, 1, 1, "b", 9));
}

UNIT_TEST(a_later_write_of_the_workload_does_not_date_an_unseen_change)
{
    AUTO(scene_done) struct scene scene = {0};

    assert_false(looks_stale(&scene, 1, 1, "a", 5));
    scene.pods = "[" POD("20", "60") "]";
    scene.now_s = scene.started_s = 40;
    assert_false(looks_stale(&scene, 1, 30, "b", 10));
}

UNIT_TEST(an_unseen_change_is_certain_only_for_pods_that_were_seen_with_the_old_value)
{
    AUTO(scene_done) struct scene scene = {0};

    assert_false(looks_stale(&scene, 1, 1, "a", 5));
    scene.pods = "[" POD("20", "40") "]";
    scene.now_s = scene.started_s = 40;
    assert_true(looks_stale(&scene, 1, 1, "b", 30));
    assert_true(scene.is_inferred);
    scene.pods = "[" POD("20", "40") "," POD("04", "9") "]";
    assert_true(looks_stale(&scene, 1, 1, "b", 30));
    assert_false(scene.is_inferred);
}

UNIT_TEST(a_change_that_leaves_no_time_counts_from_the_earliest_that_it_can_have_been)
{
    AUTO(scene_done) struct scene scene = {.now_s = 10, .pods = "[" POD("20", "40") "]"};

    assert_false(looks_stale(&scene, 1, 1, "a", 5));
    scene.now_s = scene.started_s = 40;
    assert_false(looks_stale(&scene, 1, 1, "b", 5));
    scene.pods = "[" POD("50", "40") "]";
    scene.now_s = 500;
    assert_true(looks_stale(&scene, 1, 1, "c", 5));
    assert_false(scene.is_inferred);
}

UNIT_TEST(a_prompt_rollout_is_left_to_finish_and_then_the_pods_decide)
{
    AUTO(scene_done) struct scene scene = {0};

    assert_false(looks_stale(&scene, 1, 1, "a", 1));
    assert_true(looks_stale(&scene, 1, 1, "b", 5));
    scene.is_rolling = true;
    assert_false(looks_stale(&scene, 2, 1, "b", 5));
    scene.now_s = 50;
    assert_false(looks_stale(&scene, 2, 1, "b", 5));
    scene.is_rolling = false;
    assert_true(looks_stale(&scene, 3, 1, "b", 5));
    scene.is_rolling = true;
    scene.now_s = 70;
    assert_true(looks_stale(&scene, 4, 1, "b", 5));
    scene.pods = "[" POD("55", "60") "]";
    assert_false(looks_stale(&scene, 4, 1, "b", 5));
}

UNIT_TEST(a_late_rollout_clears_nothing_even_with_a_further_change)
{
    AUTO(scene_done) struct scene scene = {0};

    assert_false(looks_stale(&scene, 1, 1, "a", 1));
    assert_true(looks_stale(&scene, 1, 1, "b", 5));
    scene.is_rolling = true;
    assert_true(looks_stale(&scene, 2, 30, "c", 30));
}

UNIT_TEST(going_back_halfway_through_a_rollout_leaves_the_new_pods_stale)
{
    AUTO(scene_done) struct scene scene = {.is_rolling = true};

    assert_false(looks_stale(&scene, 1, 1, "a", 1));
    assert_false(looks_stale(&scene, 2, 5, "b", 5));
    assert_true(looks_stale(&scene, 2, 5, "a", 9));
}

UNIT_TEST(when_both_came_unseen_the_later_one_decides)
{
    AUTO(scene_done) struct scene scene = {.is_rolling = true};

    assert_false(looks_stale(&scene, 1, 1, "a", 1));
    assert_false(looks_stale(&scene, 2, 5, "b", 5));
    assert_true(looks_stale(&scene, 3, 6, "c", 7));
}

UNIT_TEST(what_new_pods_are_taken_to_have_is_never_an_older_copy)
{
    AUTO(scene_done) struct scene scene = {0};

    looks_stale(&scene, 1, 1, "a", 1);
    assert_true(scene.read_after_subject);
    looks_stale(&scene, 1, 1, "a", 1);
    assert_false(scene.read_after_subject);
    looks_stale(&scene, 2, 5, "a", 1);
    assert_true(scene.read_after_subject);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(what_new_pods_are_taken_to_have_is_never_an_older_copy),
        cmocka_unit_test(a_change_stands_until_it_is_undone),
        cmocka_unit_test(a_change_stands_while_a_running_pod_is_older),
        cmocka_unit_test(a_later_write_of_the_workload_does_not_date_an_unseen_change),
        cmocka_unit_test(
            an_unseen_change_is_certain_only_for_pods_that_were_seen_with_the_old_value),
        cmocka_unit_test(
            a_change_that_leaves_no_time_counts_from_the_earliest_that_it_can_have_been),
        cmocka_unit_test(a_prompt_rollout_is_left_to_finish_and_then_the_pods_decide),
        cmocka_unit_test(a_late_rollout_clears_nothing_even_with_a_further_change),
        cmocka_unit_test(going_back_halfway_through_a_rollout_leaves_the_new_pods_stale),
        cmocka_unit_test(when_both_came_unseen_the_later_one_decides),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
