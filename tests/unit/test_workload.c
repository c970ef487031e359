#include "tests/unit/unit.h"

#include "model/workload.h"

#define DAEMON_SET(spec, updated, available, observed)                   \
    "{kind: DaemonSet, metadata: {generation: 2}, spec: {" spec          \
    "}, status: {desiredNumberScheduled: 3, "                            \
    "updatedNumberScheduled: " #updated ", numberAvailable: " #available \
    ", observedGeneration: " #observed "}}"
#define DEPLOYMENT(spec, all, available)                                              \
    "{kind: Deployment, spec: {replicas: 2, " spec "}, status: {updatedReplicas: 2, " \
    "replicas: " #all ", availableReplicas: " #available "}}"

static bool has_finished(const char *yaml, int64_t allowed)
{
    AUTO_JSON json_object *workload = unit_doc_new(yaml);

    return workload_has_finished(kind_find("apps", doc_string_at(workload, "kind")), workload,
                                 allowed);
}

UNIT_TEST(a_daemon_set_must_be_observed_updated_and_available)
{
    assert_true(has_finished(DAEMON_SET("", 3, 3, 2), 0));
    assert_false(has_finished(DAEMON_SET("", 3, 3, 1), 0));
    assert_false(has_finished(DAEMON_SET("", 2, 3, 2), 0));
    assert_false(has_finished(DAEMON_SET("", 3, 2, 2), 0));
    assert_true(has_finished(DAEMON_SET("", 3, 2, 2), 1));
}

UNIT_TEST(a_deployment_must_also_have_shed_its_old_pods)
{
    AUTO_JSON json_object *surging = unit_doc_new(DEPLOYMENT("", 3, 3));

    assert_true(has_finished(DEPLOYMENT("", 2, 2), 0));
    assert_false(has_finished(DEPLOYMENT("", 2, 1), 0));
    assert_false(workload_has_finished(kind_find("apps", "Deployment"), surging, 0));
    assert_int_equal(workload_unavailable_pods(kind_find("apps", "Deployment"), surging), 0);
}

UNIT_TEST(what_rolls_nothing_is_not_waited_for)
{
    assert_true(has_finished(DAEMON_SET("updateStrategy: {type: OnDelete}", 0, 3, 2), 0));
    assert_true(has_finished(DEPLOYMENT("paused: true", 3, 0), 0));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_daemon_set_must_be_observed_updated_and_available),
        cmocka_unit_test(a_deployment_must_also_have_shed_its_old_pods),
        cmocka_unit_test(what_rolls_nothing_is_not_waited_for),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
