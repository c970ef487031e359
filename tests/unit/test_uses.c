#include "tests/unit/unit.h"

#include "policy/rules/rollout/uses.h"

static void expect_uses(const char *excluded, const char *pod, const char *wanted)
{
    AUTO_FREE char *yaml = text_format("{metadata: {annotations: {" ROLLOUT_EXCLUDE_ANNOTATION
                                       ": '%s'}}, spec: {template: {spec: {%s}}}}",
                                       excluded, pod);
    AUTO_JSON json_object *workload = unit_doc_new(yaml);
    AUTO_JSON json_object *uses = uses_new(kinds, workload);

    unit_assert_doc(uses, wanted);
}

static bool is_followed(const char *yaml)
{
    AUTO_JSON json_object *workload = unit_doc_new(yaml);

    return uses_are_followed(&(struct subject){
        .config = &(struct config){.profile_count = 0}, .kind = kinds, .object = workload});
}

UNIT_TEST(every_way_to_name_an_input_is_found)
{
    expect_uses(
        "",
        "volumes: [{secret: {secretName: a, optional: true}},"
        " {projected: {sources: [{configMap: {name: b, items: [{key: k}]}}]}}],"
        "initContainers: [{envFrom: [{secretRef: {name: c}}]}],"
        "containers: [{env: [{valueFrom: {secretKeyRef: {name: d, key: k, optional: true}}}]}]",
        "{Secret/a: {required: false, all: true, mounted: true, keys: {}},"
        " ConfigMap/b: {required: true, all: false, mounted: true, keys: {k: true}},"
        " Secret/c: {required: true, all: true, copied: true, keys: {}},"
        " Secret/d: {required: false, all: false, copied: true, keys: {k: false}}}");
}

UNIT_TEST(the_strongest_of_several_uses_counts)
{
    expect_uses("",
                "volumes: [{configMap: {name: a}}, {configMap: {name: a, items: [{key: k}]}},"
                " {configMap: {name: a, optional: true, items: [{key: k}]}}]",
                "{ConfigMap/a: {required: true, all: true, mounted: true, keys: {k: true}}}");
}

UNIT_TEST(an_exclusion_is_a_name_or_a_kind_and_a_name)
{
    expect_uses("a*, secret/b",
                "volumes: [{configMap: {name: ab}}, {secret: {name: b}}, {configMap: {name: b}}]",
                "{ConfigMap/b: {required: true, all: true, mounted: true, keys: {}}}");
}

static void expect_watched(const char *list, const char *container, const char *mount, bool watched)
{
    AUTO_FREE char *yaml =
        text_format("spec: {template: {spec: {volumes: [{name: v, configMap: {name: a}}],"
                    " %s: [{%s, volumeMounts: [{%s}]}]}}}",
                    list, container, mount);
    AUTO_JSON json_object *workload = unit_doc_new(yaml);
    AUTO_JSON json_object *uses = uses_new(kinds, workload);

    assert_int_equal(doc_is_empty(uses), watched);
}

UNIT_TEST(a_volume_that_a_running_reloader_mounts_whole_is_left_out)
{
    expect_watched("containers", "name: config-reloader", "name: v", true);
    expect_watched("containers", "image: 'ghcr.io/a/configmap-reload:1'", "name: v", true);
    expect_watched("containers", "image: 'quay.io/a/k8s-sidecar:1'", "name: v", true);
    expect_watched("containers", "args: [--watched-dir=/rules]", "name: v", true);
    expect_watched("initContainers", "name: reloader, restartPolicy: Always", "name: v", true);
    expect_watched("initContainers", "name: reloader", "name: v", false);
    expect_watched("containers", "name: reloader", "name: other", false);
    expect_watched("containers", "name: reloader", "name: v, subPath: a", false);
    expect_watched("containers", "name: cloudwatch, args: [--watch-namespace=reload]", "name: v",
                   false);
    expect_watched("containers", "name: preloader, args: [--preload, --reload=false]", "name: v",
                   false);
}

static bool is_rolled(const char *workload_yaml, const char *title, const char *source_annotations)
{
    AUTO_FREE char *source_yaml = text_format("metadata: {annotations: {%s}}", source_annotations);
    AUTO_JSON json_object *workload = unit_doc_new(workload_yaml);
    AUTO_JSON json_object *source = unit_doc_new(source_yaml);

    return reloaders_roll_for(kinds, workload, title, source);
}

#define ASKS(annotations) "metadata: {annotations: {" annotations "}}"
#define AUTOMATIC "reloader.stakater.com/auto: 'true'"

UNIT_TEST(stakaters_annotations_say_which_sources_it_rolls_for)
{
    const char *listed = ASKS("configmap.reloader.stakater.com/reload: 'a, b-.*'");
    const char *searches = ASKS("reloader.stakater.com/search: 'true'");

    assert_true(is_rolled(ASKS(AUTOMATIC), "Secret/a", ""));
    assert_true(is_rolled("spec: {template: {" ASKS(AUTOMATIC) "}}", "ConfigMap/a", ""));
    assert_false(is_rolled(ASKS(AUTOMATIC), "Secret/a", "reloader.stakater.com/ignore: 'true'"));
    assert_false(is_rolled(ASKS(AUTOMATIC ", secrets.exclude.reloader.stakater.com/reload: a"),
                           "Secret/a", ""));
    assert_false(is_rolled(ASKS("secret." AUTOMATIC), "ConfigMap/a", ""));
    assert_true(is_rolled(listed, "ConfigMap/b-1", ""));
    assert_false(is_rolled(listed, "ConfigMap/c", ""));
    assert_true(is_rolled(searches, "ConfigMap/a", "reloader.stakater.com/match: 'true'"));
    assert_false(is_rolled(searches, "ConfigMap/a", ""));
}

UNIT_TEST(owned_workloads_are_followed_unless_they_say_otherwise)
{
    assert_true(is_followed("metadata: {ownerReferences: [{apiVersion: a.io/v1}]}"));
    assert_false(is_followed("metadata: {ownerReferences: [{apiVersion: a.io/v1}],"
                             " annotations: {" ROLLOUT_OPT_IN_ANNOTATION ": 'false'}}"));
    assert_true(is_followed("metadata: {annotations: {" ROLLOUT_OPT_IN_ANNOTATION ": 'true'}}"));
    assert_false(is_followed("metadata: {}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_way_to_name_an_input_is_found),
        cmocka_unit_test(the_strongest_of_several_uses_counts),
        cmocka_unit_test(an_exclusion_is_a_name_or_a_kind_and_a_name),
        cmocka_unit_test(a_volume_that_a_running_reloader_mounts_whole_is_left_out),
        cmocka_unit_test(stakaters_annotations_say_which_sources_it_rolls_for),
        cmocka_unit_test(owned_workloads_are_followed_unless_they_say_otherwise),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
