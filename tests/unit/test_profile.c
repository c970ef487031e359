#include "tests/unit/unit.h"

#include "policy/config/profile.h"

static void expect_refusal(const char *keys, const char *message)
{
    AUTO_FREE char *yaml = text_format("name: a\n%s", keys);
    AUTO_JSON json_object *doc = unit_doc_new(yaml);
    AUTO(profile_done) struct profile profile = {0};
    struct error err;

    assert_false(profile_read(doc, "", &profile, &err));
    unit_assert_contains(err.message, message);
}

UNIT_TEST(a_bad_toleration_gets_its_line_and_the_cause)
{
    expect_refusal(
        "extraTolerations:\n- {key: a}\n- {efect: NoSchedule}",
        "line 4: extraTolerations/1/efect: unknown key; the nearest known key is \"effect\"");
    expect_refusal("defaultTolerations: [{operator: exists}]", "expected Equal, Exists, Gt or Lt");
    expect_refusal("defaultTolerations: [{key: a, value: true}]", "put it in quotes");
    expect_refusal("defaultTolerations: [{tolerationSeconds: 5m}]", "\"5m\", not a whole number");
    expect_refusal("defaultTolerations: [null]", "defaultTolerations/0: the toleration is empty");
    expect_refusal("defaultTolerations: [a]", "expected a map, found a string");
    expect_refusal("defaultTolerations: {key: a}", "expected a list of tolerations, found a map");
    expect_refusal("extraTolerations: [{key: a}]", "need a tolerations pointer");
}

UNIT_TEST(what_could_never_match_is_refused)
{
    expect_refusal("owner: {group: a.io}", "has a group but no kind");
    expect_refusal("defaultTolerations: [{key: a, tolerationSeconds: 5}]", "a tolerations pointer");
    expect_refusal(
        "owner: {kind: A}\nextraTolerations: [{key: a}]\nlinks: [{from: /a, to: tolerations}]",
        "or an exact link to tolerations");
    expect_refusal("fields: {images: {a: spec.image}}", "\"spec.image\" is not a JSON pointer");
    expect_refusal("fields: {resources: {a: spec.size}}", "\"spec.size\" is not a JSON pointer");
    expect_refusal("rbac: {labels: [a]}", "expected a map of strings, found a list");
}

static bool defaults(const char *when, const char *owner_yaml)
{
    AUTO_FREE char *yaml = text_format(
        "{name: a, tolerations: /list, defaultTolerations: [{key: default}], defaultWhen: %s}",
        when);
    AUTO_JSON json_object *doc = unit_doc_new(yaml);
    AUTO_JSON json_object *owner = unit_doc_new(owner_yaml);
    AUTO(profile_done) struct profile profile = {0};
    struct error err;

    assert_true(profile_read(doc, "", &profile, &err));
    return profile_takes_default(&profile, owner);
}

UNIT_TEST(the_default_stands_in_only_when_the_profile_says)
{
    assert_true(defaults("absent", "{metadata: {uid: u}}"));
    assert_false(defaults("absent", "{list: []}"));
    assert_true(defaults("empty", "{list: []}"));
    assert_false(defaults("empty", "{list: [{key: own}]}"));
    assert_true(defaults("unstored", "{metadata: {name: a}}"));
    assert_false(defaults("unstored", "{metadata: {uid: u}}"));
    assert_false(defaults("unstored", "{list: []}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_bad_toleration_gets_its_line_and_the_cause),
        cmocka_unit_test(what_could_never_match_is_refused),
        cmocka_unit_test(the_default_stands_in_only_when_the_profile_says),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
