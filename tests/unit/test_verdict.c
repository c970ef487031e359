#include "tests/unit/unit.h"

#include "server/verdict.h"

static void expect_response(const struct verdict *verdict, const char *uid, const char *wanted)
{
    AUTO_TEXT struct text text = {0};
    AUTO_JSON json_object *answer = NULL;
    struct error err;

    verdict_write(verdict, uid, &text);
    assert_true(doc_parse(text.data, text.size, &answer, &err));
    assert_string_equal(doc_string_at(answer, "apiVersion"), "admission.k8s.io/v1");
    assert_string_equal(doc_string_at(answer, "kind"), "AdmissionReview");
    unit_assert_doc(doc_at(answer, "response"), wanted);
}

UNIT_TEST(an_empty_verdict_allows)
{
    expect_response(&(struct verdict){0}, "u", "{uid: u, allowed: true}");
}

UNIT_TEST(a_response_carries_all_of_the_verdict)
{
    AUTO(verdict_done)
    struct verdict verdict = {
        .patch = doc_array_new(),
        .warnings = unit_doc_new("[one, two]"),
        .audit_annotations = unit_doc_new("{rule: rbac}"),
    };

    text_append(&verdict.denial, "denied");
    expect_response(&verdict, "u",
                    "{uid: u, allowed: false, patchType: JSONPatch, patch: W10=,"
                    " status: {code: 403, reason: Forbidden, message: denied},"
                    " warnings: [one, two], auditAnnotations: {rule: rbac}}");
}

UNIT_TEST(text_stays_text)
{
    AUTO(verdict_done) struct verdict verdict = {.warnings = unit_doc_new("[\"a\\nb\"]")};

    text_append(&verdict.denial, "\\\"}\xff");
    expect_response(&verdict, "\",\"allowed\":true",
                    "{uid: '\",\"allowed\":true', allowed: false, warnings: ['a\\x0ab'],"
                    " status: {code: 403, reason: Forbidden, message: '\\\"}\\xff'}}");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_empty_verdict_allows),
        cmocka_unit_test(a_response_carries_all_of_the_verdict),
        cmocka_unit_test(text_stays_text),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
