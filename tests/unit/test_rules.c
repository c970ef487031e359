/* Runs tests/cases/RULE.yaml, one cmocka test for each case. tests/cases/README.md has the format.
 */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/pointer.h"
#include "base/yaml.h"
#include "server/admission.h"

struct trial {
    enum rule_id rule;
    enum stage stage;
    const json_object *spec;
    bool unreadable;
    bool looked_up;
};

static enum lookup_status find_related(void *context, const struct lookup_key *key,
                                       json_object **out, struct error *why)
{
    struct trial *trial = context;

    trial->looked_up = true;
    if (trial->unreadable) {
        error_write(why, "timed out");
        return LOOKUP_UNKNOWN;
    }
    DOC_EACH_ITEM (item, doc_at(trial->spec, "related")) {
        const char *namespace = object_namespace(item.value);

        if (text_equal(api_version_split(doc_string_at(item.value, "apiVersion")).group,
                       key->group) &&
            text_equal(doc_string_at(item.value, "kind"), key->kind) &&
            text_equal(object_name(item.value), key->name) &&
            (namespace == NULL || text_matches(text_or(key->namespace, ""), namespace))) {
            *out = doc_share(item.value);
            return LOOKUP_FOUND;
        }
    }
    return LOOKUP_ABSENT;
}

static struct review review_of(const struct trial *trial, const json_object *object)
{
    const json_object *old = doc_at(trial->spec, "old");
    const json_object *either = object != NULL ? object : old;
    const char *kind = text_or(doc_string_at(either, "kind"), "DaemonSet");
    AUTO_JSON json_object *doc =
        unit_doc_new("{apiVersion: admission.k8s.io/v1, request: {uid: u}}");
    json_object *request = doc_at(doc, "request");
    json_object *user = doc_ensure_object(request, "userInfo");
    struct review review;
    struct error err;

    doc_set_string(doc_ensure_object(request, "kind"), "kind", kind);
    doc_set_string(doc_at(request, "kind"), "group",
                   text_equal(kind, "DaemonSet") ? "apps" : "rbac.authorization.k8s.io");
    if (!text_starts_with(kind, "Cluster")) {
        doc_set_string(request, "namespace", text_or(object_namespace(either), "scan"));
    }
    doc_set_string(request, "operation",
                   old == NULL      ? "CREATE"
                   : object == NULL ? "DELETE"
                                    : "UPDATE");
    doc_set_string(user, "username", text_or(doc_string_at(trial->spec, "user"), "alice"));
    doc_set(user, "groups", doc_share(doc_at(trial->spec, "groups")));
    doc_set(request, "object", doc_share(object));
    doc_set(request, "oldObject", doc_share(old));
    const char *text = doc_print(doc);
    assert_true(review_parse(text, strlen(text), trial->stage, &review, &err));
    assert_null(review.unreadable);
    return review;
}

static struct findings findings_of(struct trial *trial, const struct config *config,
                                   const json_object *object)
{
    AUTO(review_done) struct review review = review_of(trial, object);
    struct writer writer = writer_classify(config, review.user_info);
    struct lookup lookup = {find_related, trial};
    struct subject subject = review_subject(&review, config, &writer, &lookup);
    struct findings findings = {0};

    rules_evaluate(&subject, trial->stage, &findings);
    return findings;
}

static struct decision decide(struct trial *trial, const struct config *config)
{
    AUTO(review_done) struct review review = review_of(trial, doc_at(trial->spec, "object"));

    return admission_decide(config, &review, trial->stage, &(struct lookup){find_related, trial});
}

static void expect_verdict(const struct trial *trial, const struct verdict *verdict)
{
    const char *says = doc_string_at(trial->spec, "says");
    const json_object *patched = doc_at(trial->spec, "patched");
    AUTO_JSON json_object *object = doc_copy(doc_at(trial->spec, "object"));
    struct error err;

    if (says != NULL) {
        unit_assert_contains(
            text_or(verdict->denial.data, doc_string(doc_item(verdict->warnings, 0))), says);
    }
    if (doc_true_at(trial->spec, "quiet")) {
        assert_null(verdict->warnings);
    }
    assert_true(patch_apply(object, verdict->patch, &err));
    if (patched != NULL) {
        unit_assert_doc(doc_at(object_pod_spec(object), "tolerations"), doc_print(patched));
    }
}

static void expect_fix_to_clear(struct trial *trial, const struct config *config,
                                const struct finding *finding)
{
    AUTO_JSON json_object *fixed = doc_copy(doc_at(trial->spec, "object"));
    struct error err;

    assert_true(patch_apply(fixed, finding->patch, &err));
    AUTO_FINDINGS struct findings after = findings_of(trial, config, fixed);
    for (size_t i = 0; i < after.count; i++) {
        assert_string_not_equal(after.items[i].path, finding->path);
    }
}

static void run_case(void **state)
{
    struct trial *trial = *state;
    const json_object *paths = doc_at(trial->spec, "paths");
    AUTO(config_cleanup) struct config *config = NULL;
    struct error err;

    assert_true(config_parse(doc_at(trial->spec, "config"), &config, &err));
    trial->unreadable = doc_true_at(trial->spec, "unreadable");
    AUTO_DECISION struct decision decision = decide(trial, config);
    assert_string_equal(outcome_name(decision.by_rule[trial->rule]),
                        doc_string_at(trial->spec, "result"));
    assert_int_equal(decision.verdict.denial.size > 0, decision.outcome == OUTCOME_DENIED);
    assert_int_equal(decision.verdict.patch != NULL, decision.outcome == OUTCOME_PATCHED);
    expect_verdict(trial, &decision.verdict);

    AUTO_FINDINGS struct findings findings =
        findings_of(trial, config, doc_at(trial->spec, "object"));
    assert_true(paths == NULL || doc_count(paths) == findings.count);
    for (size_t i = 0; i < findings.count; i++) {
        if (paths != NULL) {
            assert_string_equal(findings.items[i].path, doc_string(doc_item(paths, i)));
        }
        if (findings.items[i].patch != NULL) {
            expect_fix_to_clear(trial, config, &findings.items[i]);
        }
    }
    if (trial->looked_up) {
        trial->unreadable = true;
        AUTO_DECISION struct decision blind = decide(trial, config);
        assert_int_not_equal(blind.outcome, OUTCOME_DENIED);
    }
}

static int run_file(enum rule_id rule, enum stage stage)
{
    AUTO_FREE char *path = text_format("tests/cases/%s.yaml", config_rule_name(rule));
    AUTO_JSON json_object *file = NULL;
    struct error err = {"it has no cases"};

    if (!yaml_read_file(path, &file, &err) || doc_is_empty(doc_at(file, "cases"))) {
        print_error("%s: %s\n", path, err.message);
        return 1;
    }
    size_t count = doc_count(doc_at(file, "cases"));
    AUTO_FREE struct trial *trials = memory_resize(NULL, count, sizeof *trials);
    AUTO_FREE struct CMUnitTest *tests = memory_resize(NULL, count, sizeof *tests);
    DOC_EACH_ITEM (item, doc_at(file, "cases")) {
        trials[item.index] = (struct trial){.rule = rule, .stage = stage, .spec = item.value};
        tests[item.index] = (struct CMUnitTest){.name = doc_string_at(item.value, "name"),
                                                .test_func = run_case,
                                                .initial_state = &trials[item.index]};
    }
    return _cmocka_run_group_tests(path, tests, count, NULL, NULL);
}

int main(void)
{
    int failed = run_file(RULE_TOLERATION, STAGE_MUTATE) +
                 run_file(RULE_PLACEMENT, STAGE_VALIDATE) + run_file(RULE_RBAC, STAGE_VALIDATE);

    return failed > 0;
}
