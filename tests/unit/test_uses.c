#include "tests/unit/unit.h"

#include "policy/rules/rollout/uses.h"

static void expect_uses(const char *excluded, const char *pod, const char *wanted)
{
    AUTO_FREE char *yaml = text_format("{metadata: {annotations: {" ROLLOUT_EXCLUDE_ANNOTATION
                                       ": '%s'}}, spec: {template: {spec: {%s}}}}",
                                       excluded, pod);
    AUTO_JSON json_object *workload = unit_doc_new(yaml);
    AUTO_JSON json_object *uses = uses_new(workload);

    unit_assert_doc(uses, wanted);
}

static bool is_followed(const char *yaml)
{
    AUTO_JSON json_object *workload = unit_doc_new(yaml);

    return uses_are_followed(
        &(struct subject){.config = &(struct config){.profile_count = 0}, .object = workload});
}

UNIT_TEST(every_way_to_name_an_input_is_found)
{
    expect_uses(
        "",
        "volumes: [{secret: {secretName: a, optional: true}},"
        " {projected: {sources: [{configMap: {name: b, items: [{key: k}]}}]}}],"
        "initContainers: [{envFrom: [{secretRef: {name: c}}]}],"
        "containers: [{env: [{valueFrom: {secretKeyRef: {name: d, key: k, optional: true}}}]}]",
        "{Secret/a: {required: false, all: true, keys: {}},"
        " ConfigMap/b: {required: true, all: false, keys: {k: true}},"
        " Secret/c: {required: true, all: true, copied: true, keys: {}},"
        " Secret/d: {required: false, all: false, copied: true, keys: {k: false}}}");
}

UNIT_TEST(the_strongest_of_several_uses_counts)
{
    expect_uses("",
                "volumes: [{configMap: {name: a}}, {configMap: {name: a, items: [{key: k}]}},"
                " {configMap: {name: a, optional: true, items: [{key: k}]}}]",
                "{ConfigMap/a: {required: true, all: true, keys: {k: true}}}");
}

UNIT_TEST(an_exclusion_is_a_name_or_a_kind_and_a_name)
{
    expect_uses("a*, secret/b",
                "volumes: [{configMap: {name: ab}}, {secret: {name: b}}, {configMap: {name: b}}]",
                "{ConfigMap/b: {required: true, all: true, keys: {}}}");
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
        cmocka_unit_test(owned_workloads_are_followed_unless_they_say_otherwise),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
