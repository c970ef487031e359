#include "tests/unit/unit.h"

#include <string.h>

#include "policy/rules/table.h"
#include "server/review.h"

#define REQUEST(fields) "{apiVersion: admission.k8s.io/v1, request: {" fields "}}"
#define OF_DAEMON_SET(fields) \
    REQUEST("uid: u, kind: {group: apps, kind: DaemonSet}, userInfo: {username: a}, " fields)

static bool parse(const char *yaml, struct review *out, struct error *err)
{
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO_JSON json_object *doc = unit_doc_new(yaml);
    const char *text = doc_print(doc);

    assert_true(config_parse(NULL, all_rules, &config, err));
    return review_parse(config, text, strlen(text), STAGE_MUTATE, out, err);
}

static void expect_problem(const char *yaml, bool answerable, const char *wanted)
{
    AUTO(review_done) struct review review = {0};
    struct error err;

    assert_int_equal(parse(yaml, &review, &err), answerable);
    unit_assert_contains(answerable ? review.unreadable : err.message, wanted);
}

UNIT_TEST(only_a_bad_envelope_is_an_error)
{
    expect_problem("{apiVersion: v1}", false, "/apiVersion is \"v1\"");
    expect_problem(REQUEST(""), false, "/request/uid is missing");
    expect_problem(REQUEST("uid: 1"), false, "/request/uid");
    expect_problem(OF_DAEMON_SET("operation: CONNECT"), true, "not CREATE, UPDATE or DELETE");
    expect_problem(OF_DAEMON_SET("operation: CREATE"), true, "/request/object is missing");
    expect_problem(OF_DAEMON_SET("operation: DELETE"), true, "/request/oldObject is missing");
    expect_problem(OF_DAEMON_SET("operation: CREATE, object: {spec: 1}"), true, "/object/spec");
}

UNIT_TEST(what_no_rule_reads_is_dropped)
{
    AUTO(review_done) struct review review = {0};
    struct error err;

    assert_true(parse(OF_DAEMON_SET("operation: CREATE, oldObject: {}, object: {other: {a: 1}, "
                                    "metadata: {name: a, finalizers: [a]}}"),
                      &review, &err));
    unit_assert_doc(review.object, "{metadata: {name: a}}");
    assert_null(review.old);
}

UNIT_TEST(no_rule_applies_to_a_subresource)
{
    AUTO(review_done) struct review review = {0};
    struct error err;

    assert_true(parse(OF_DAEMON_SET("operation: UPDATE, subResource: status"), &review, &err));
    assert_null(review.kind);
}

UNIT_TEST(mutation_reads_labels_only_to_judge_a_write_that_breaks_glass)
{
#define LABELLED(groups)                                                        \
    REQUEST("uid: u, kind: {group: apps, kind: DaemonSet}, operation: CREATE, " \
            "userInfo: {username: a, groups: [" groups "]}, object: {metadata: {labels: {a: b}}}")
    AUTO(review_done) struct review plain = {0};
    AUTO(review_done) struct review breaking = {0};
    struct error err;

    assert_true(parse(LABELLED("admins"), &plain, &err));
    assert_null(object_label(plain.object, "a"));
    assert_true(parse(LABELLED("'holdfast:break-glass'"), &breaking, &err));
    assert_string_equal(object_label(breaking.object, "a"), "b");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_bad_envelope_is_an_error),
        cmocka_unit_test(what_no_rule_reads_is_dropped),
        cmocka_unit_test(no_rule_applies_to_a_subresource),
        cmocka_unit_test(mutation_reads_labels_only_to_judge_a_write_that_breaks_glass),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
