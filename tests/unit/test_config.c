#include "tests/unit/unit.h"

#include "policy/config/config.h"
#include "policy/rules/table.h"

static void expect_error(const char *yaml, const char *message)
{
    AUTO_JSON json_object *doc = unit_doc_new(yaml);
    struct config *config = NULL;
    struct error err;

    assert_false(config_parse(doc, all_rules, &config, &err));
    assert_string_equal(err.message, message);
}

UNIT_TEST(a_file_changes_only_what_it_names)
{
    AUTO_JSON json_object *doc =
        unit_doc_new("{rules: {rbac: {repair: true}}, excludeNamespaces: [], automation: null}");
    AUTO(config_cleanup) struct config *config = NULL;
    struct error err;

    assert_true(config_parse(doc, all_rules, &config, &err));
    assert_true(config->settings.of[config_find_rule(config, "rbac")].repair);
    assert_false(config->settings.of[config_find_rule(config, "placement")].repair);
    assert_int_equal(config->settings.of[config_find_rule(config, "rbac")].mode, MODE_ENFORCE);
    assert_int_equal(config->settings.of[config_find_rule(config, "upgrade")].mode, MODE_WARN);
    assert_false(names_match(&config->exclude_namespaces, "kube-system"));
    assert_true(names_match(&config->automation, "aksService"));
    assert_true(names_match(&config->break_glass_groups, "holdfast:break-glass"));
}

#define INTEGRITY "owner: {group: fileintegrity.openshift.io, kind: FileIntegrity}"

static void expect_inherited(const char *keys, enum catch_all catch_all, const char *tolerations,
                             bool has_defaults)
{
    AUTO_FREE char *yaml = text_format("operators: [{%s}]", keys);
    AUTO_JSON json_object *doc = unit_doc_new(yaml);
    AUTO(config_cleanup) struct config *config = NULL;
    struct error err;

    assert_true(config_parse(doc, all_rules, &config, &err));
    assert_int_equal(config->profiles[0].catch_all, catch_all);
    assert_string_equal(text_or(config->profiles[0].tolerations, ""), tolerations);
    assert_int_equal(config->profiles[0].default_tolerations != NULL, has_defaults);
}

UNIT_TEST(a_profile_takes_what_it_leaves_out_from_the_built_in_one_for_its_owner)
{
    expect_inherited("name: a, " INTEGRITY ", rbac: {names: [a]}", CATCH_ALL_NEVER,
                     "/spec/tolerations", true);
    expect_inherited("name: a, " INTEGRITY ", extraTolerations: [{key: a}]", CATCH_ALL_NEVER,
                     "/spec/tolerations", true);
    expect_inherited("name: a, " INTEGRITY ", catchAll: auto", CATCH_ALL_AUTO, "/spec/tolerations",
                     true);
    expect_inherited("name: a, " INTEGRITY ", tolerations: /a", CATCH_ALL_NEVER, "/a", false);
    expect_inherited("name: a, " INTEGRITY ", tolerations: null", CATCH_ALL_NEVER, "", false);
}

UNIT_TEST(one_that_may_be_for_other_workloads_takes_only_catch_all)
{
    expect_inherited("name: a, " INTEGRITY ", daemonSets: [a]", CATCH_ALL_NEVER, "", false);
    expect_inherited("name: a, owner: {kind: FileIntegrity}", CATCH_ALL_NEVER, "", false);
    expect_inherited("name: file-integrity-operator, rbac: {names: [a]}", CATCH_ALL_NEVER, "",
                     false);
    expect_inherited("name: file-integrity-operator", CATCH_ALL_AUTO, "", false);
    expect_inherited("name: a, owner: {group: a.io, kind: FileIntegrity}", CATCH_ALL_AUTO, "",
                     false);
}

UNIT_TEST(an_unknown_key_gets_its_line_and_the_nearest)
{
    expect_error(
        "operators:\n- name: a\n  nodeSelecter: /x",
        "line 3: operators/0/nodeSelecter: unknown key; the nearest known key is \"nodeSelector\"");
    expect_error("rules:\n  tolerations: {}",
                 "line 2: rules/tolerations: unknown key; the nearest known key is \"toleration\"");
}

UNIT_TEST(a_bad_value_gets_its_line_and_the_cause)
{
    expect_error("rules:\n  rbac:\n    mode: deny",
                 "line 3: rules/rbac/mode: expected ignore, warn or enforce, found \"deny\"");
    expect_error("rules: {rbac: {repair: 'yes'}}",
                 "line 1: rules/rbac/repair: expected true or false, found a string");
    expect_error("apiVersion: holdfast.dev/v2",
                 "line 1: apiVersion: expected holdfast.dev/v1, found \"holdfast.dev/v2\"");
    expect_error("excludeNamespaces: a",
                 "line 1: excludeNamespaces: expected a list of names, found a string");
    expect_error(
        "excludeNamespaces:\n- !a\n",
        "line 1: excludeNamespaces: item 1 is empty; a name that starts with ! needs quotes");
    expect_error("automation: [[a]]",
                 "line 1: automation: item 1: expected a string, found a list");
    expect_error("automation: [{}]", "line 1: automation: item 1: expected a string, found a map");
    expect_error("automation: [null]", "line 1: automation: item 1: expected a string, found null");
    expect_error("automation: [\"a\\0\"]",
                 "line 1: automation: item 1: the string holds a NUL character");
    expect_error("automation: ['!']",
                 "line 1: automation: item 1 is empty; a name that starts with ! needs quotes");
    expect_error("a", "line 1: expected a map, found a string");
    expect_error("[a]", "line 1: expected a map, found a list");
    expect_error("operators: {name: a}",
                 "line 1: operators: expected a list of profiles, found a map");
    expect_error("operators:\n- owner: {kind: A}", "line 2: operators/0: a profile needs a name");
    expect_error("operators:\n- name: a\n- name: a",
                 "line 3: operators/1: an earlier profile is also named \"a\"");
    expect_error("operators: [{name: a, owner: {group: a.b/v1, kind: A}}]",
                 "line 1: operators/0: the owner's group \"a.b/v1\" has a version; leave it out");
    expect_error("operators: [{name: a, tolerations: spec.x}]",
                 "line 1: operators/0/tolerations: \"spec.x\" is not a JSON pointer such as "
                 "/spec/nodeSelector");
    expect_error(
        "operators: [{name: a, rbac: {labels: {a: true}}}]",
        "line 1: operators/0/rbac/labels: a: expected a string, found a boolean; put it in quotes");
}

static bool parses(const char *yaml)
{
    AUTO_JSON json_object *doc = unit_doc_new(yaml);
    struct config *config = NULL;
    struct error err;
    bool parsed = config_parse(doc, all_rules, &config, &err);

    config_free(config);
    return parsed;
}

UNIT_TEST(taints_are_keys_or_patterns_of_keys)
{
    const char *const bad[] = {"logging=true:NoExecute",
                               "!pci=true",
                               "a b",
                               "!!a",
                               "a/b/c",
                               "/a",
                               "a/",
                               "A.b/c",
                               "a..b/c",
                               "-a",
                               "a."};

    assert_true(parses("rules: {toleration: {taints: ['*', '!*.k8s.io/*', a.b/C_d, 'node*']}}"));
    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        AUTO_FREE char *yaml = text_format("rules: {toleration: {taints: ['%s']}}", bad[i]);

        assert_false(parses(yaml));
    }
}

UNIT_TEST(an_end_may_have_its_letters_in_lower_case)
{
    assert_true(parses("overrides: [{match: {names: [a]}, rules: {toleration: {mode: warn}}, "
                       "until: '2027-03-01t12:00:00z'}]"));
}

UNIT_TEST(an_exclusion_wins_wherever_it_stands)
{
    AUTO(names_done) struct names names = {0};

    assert_false(names_match(&names, "a"));
    names_add(&names, "!ab");
    assert_true(names_match(&names, "z"));
    names_add(&names, "a*");
    assert_true(names_match(&names, "ac"));
    assert_false(names_match(&names, "ab"));
    assert_false(names_match(&names, "z"));
}

UNIT_TEST(plain_names_patterns_and_the_owners_placeholder_mix)
{
    AUTO(names_done) struct names names = {0};

    names_add(&names, "plain");
    names_add(&names, "{owner}-agent");
    assert_true(names_match_under(&names, "plain", "main"));
    assert_true(names_match_under(&names, "main-agent", "main"));
    assert_true(names_match_under(&names, "any-agent", "*"));
    assert_false(names_match_under(&names, "other-agent", "main"));
    names_add(&names, "!pl*");
    assert_false(names_match(&names, "plain"));
}

UNIT_TEST(an_unrepaired_namespace_adds_to_any_list_of_excluded_ones)
{
    AUTO_JSON json_object *doc = unit_doc_new("excludeNamespaces: ['!team-*']");
    AUTO(config_cleanup) struct config *config = NULL;
    struct error err;

    assert_true(config_parse(doc, all_rules, &config, &err));
    names_add(&config->unrepaired_namespaces, "team-holdfast");
    assert_true(config_bars_repair(config, "other"));
    assert_true(config_bars_repair(config, "team-holdfast"));
    assert_false(config_bars_repair(config, "team-a"));
    assert_false(config_bars_repair(config, NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(plain_names_patterns_and_the_owners_placeholder_mix),
        cmocka_unit_test(an_unrepaired_namespace_adds_to_any_list_of_excluded_ones),
        cmocka_unit_test(a_file_changes_only_what_it_names),
        cmocka_unit_test(a_profile_takes_what_it_leaves_out_from_the_built_in_one_for_its_owner),
        cmocka_unit_test(one_that_may_be_for_other_workloads_takes_only_catch_all),
        cmocka_unit_test(an_unknown_key_gets_its_line_and_the_nearest),
        cmocka_unit_test(a_bad_value_gets_its_line_and_the_cause),
        cmocka_unit_test(taints_are_keys_or_patterns_of_keys),
        cmocka_unit_test(an_end_may_have_its_letters_in_lower_case),
        cmocka_unit_test(an_exclusion_wins_wherever_it_stands),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
