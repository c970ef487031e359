/* Runs tests/cases/NAME.yaml, one cmocka test for each case. The README there has the format. */
#include "tests/unit/unit.h"

#include <stdlib.h>
#include <string.h>

#include "base/json/pointer.h"
#include "base/yaml/reader.h"
#include "policy/fields.h"
#include "policy/owner.h"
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
    AUTO_JSON json_object *list = doc_array_new();
    DOC_EACH_ITEM (item, doc_at(trial->spec, "related")) {
        const char *namespace = object_namespace(item.value);

        if (text_equal(api_version_split(doc_string_at(item.value, "apiVersion")).group,
                       key->group) &&
            text_equal(doc_string_at(item.value, "kind"), key->kind) &&
            (key->name != NULL ? text_equal(object_name(item.value), key->name)
                               : key->accepts(key->filter, item.value)) &&
            (namespace == NULL ||
             text_matches(text_or(key->namespace, key->name != NULL ? "" : "*"), namespace))) {
            doc_append(list, doc_share(item.value));
        }
    }
    *out = doc_share(key->name != NULL ? doc_item(list, 0) : list);
    return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
}

static struct api_version api_of(const json_object *object, const char *kind)
{
    const char *usual =
        kind_find("apps", kind) != NULL ? "apps/v1" : "rbac.authorization.k8s.io/v1";

    return api_version_split(text_or(doc_string_at(object, "apiVersion"), usual));
}

static struct review review_of(const struct trial *trial, const struct config *config,
                               const json_object *object)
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
    doc_set_string(doc_at(request, "kind"), "group", api_of(either, kind).group);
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
    assert_true(review_parse(config, text, strlen(text), trial->stage, &review, &err));
    assert_null(review.unreadable);
    return review;
}

/* Cut down as an audit of a cluster reads it. `repair` gets what the controller would send. */
static struct findings audit(struct trial *trial, const struct config *config,
                             const json_object *sketch, json_object **repair)
{
    const char *kind = text_or(doc_string_at(sketch, "kind"), "DaemonSet");
    const char *text = doc_print(sketch);
    AUTO_JSON json_object *object = NULL;
    struct findings findings = {0};
    struct error err;

    assert_true(skim_parse(text, strlen(text), fields_for_audit, &object, &err));
    doc_set_string(object, "kind", kind);
    struct subject subject = {
        .config = config,
        .kind = kind_find(api_of(sketch, kind).group, kind),
        .namespace = text_starts_with(kind, "Cluster") ? NULL : "scan",
        .object = object,
        .lookup = &(struct lookup){find_related, trial},
        .baseline = doc_at(trial->spec, "baseline"),
        .inputs = doc_at(trial->spec, "inputs"),
        .now = doc_int_at(trial->spec, "now"),
    };
    unsigned ran = rules_evaluate(&subject, STAGE_AUDIT, &findings);
    assert_true((ran & rules_for(config, subject.kind, STAGE_AUDIT) & 1U << trial->rule) != 0);
    if (repair != NULL) {
        *repair = rules_fix(&subject, object, 1U << trial->rule, false);
    }
    return findings;
}

/* The fields that the server leaves out must change no finding. */
static void expect_same_uncut(struct subject subject, const json_object *object,
                              const struct trial *trial, const struct findings *findings)
{
    AUTO_FINDINGS struct findings uncut = {0};

    subject.object = object;
    subject.old = doc_at(trial->spec, "old");
    rules_evaluate(&subject, trial->stage, &uncut);
    assert_int_equal(uncut.count, findings->count);
    for (size_t i = 0; i < uncut.count && i < findings->count; i++) {
        assert_string_equal(uncut.items[i].message, findings->items[i].message);
        assert_int_equal(uncut.items[i].enforceable, findings->items[i].enforceable);
        assert_true(doc_equal(uncut.items[i].patch, findings->items[i].patch));
    }
}

static struct findings findings_of(struct trial *trial, const struct config *config,
                                   const json_object *object)
{
    if (trial->stage == STAGE_AUDIT) {
        return audit(trial, config, object, NULL);
    }
    AUTO(review_done) struct review review = review_of(trial, config, object);
    struct lookup lookup = {find_related, trial};
    struct subject subject = review_subject(&review, config, &lookup);
    struct findings findings = {0};

    if (review.kind != NULL) {
        rules_evaluate(&subject, trial->stage, &findings);
        expect_same_uncut(subject, object, trial, &findings);
    }
    return findings;
}

static struct decision decide(struct trial *trial, const struct config *config)
{
    AUTO(review_done)
    struct review review = review_of(trial, config, doc_at(trial->spec, "object"));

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
    if (doc_at(trial->spec, "fixed") != NULL) {
        unit_assert_doc(pointer_get(fixed, finding->path), doc_print(doc_at(trial->spec, "fixed")));
    }
    AUTO_FINDINGS struct findings after = findings_of(trial, config, fixed);
    for (size_t i = 0; i < after.count; i++) {
        assert_false(after.items[i].rule == finding->rule &&
                     text_equal(after.items[i].path, finding->path));
    }
}

static void expect_findings(struct trial *trial, const struct config *config,
                            const struct findings *findings)
{
    const json_object *paths = doc_at(trial->spec, "paths");
    size_t count = 0;

    for (size_t i = 0; i < findings->count; i++) {
        const struct finding *finding = &findings->items[i];

        if (trial->stage == STAGE_AUDIT && finding->rule != trial->rule) {
            continue;
        }
        if (paths != NULL) {
            assert_string_equal(finding->path, text_or(doc_string(doc_item(paths, count++)), ""));
        }
        /* Changed inputs clear once the API server has made a new revision of the patched object.
         */
        if (finding->patch != NULL && doc_at(trial->spec, "inputs") == NULL) {
            expect_fix_to_clear(trial, config, finding);
        }
    }
    assert_int_equal(count, doc_count(paths));
}

static const char *audit_result(const struct findings *findings, enum rule_id rule,
                                struct text *said)
{
    unsigned results = 0;

    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].rule == rule) {
            results |= 1U << findings->items[i].result;
            text_append(said, findings->items[i].message);
        }
    }
    return (results & 1U << FINDING_VIOLATION) != 0 ? "violation"
           : (results & 1U << FINDING_UNKNOWN) != 0 ? "unknown"
                                                    : "clean";
}

static void run_audit_case(struct trial *trial, const struct config *config)
{
    const json_object *object = doc_at(trial->spec, "object");
    AUTO_JSON json_object *repair = NULL;
    AUTO_FINDINGS struct findings findings = audit(trial, config, object, &repair);
    AUTO_TEXT struct text said = {0};

    assert_string_equal(audit_result(&findings, trial->rule, &said),
                        doc_string_at(trial->spec, "result"));
    unit_assert_contains(text_string(&said), text_or(doc_string_at(trial->spec, "says"), ""));
    assert_int_equal(!doc_is_empty(repair), doc_true_at(trial->spec, "repairs"));
    assert_int_equal(findings.recheck_at, doc_int_at(trial->spec, "recheck"));
    expect_findings(trial, config, &findings);
}

static void run_case(void **state)
{
    struct trial *trial = *state;
    AUTO(config_cleanup) struct config *config = NULL;
    struct error err;

    assert_in_range(trial->rule, 0, RULE_COUNT - 1);
    assert_true(config_parse(doc_at(trial->spec, "config"), &config, &err));
    trial->unreadable = doc_true_at(trial->spec, "unreadable");
    if (trial->stage == STAGE_AUDIT) {
        run_audit_case(trial, config);
        return;
    }
    AUTO_DECISION struct decision decision = decide(trial, config);
    assert_string_equal(outcome_name(decision.by_rule[trial->rule]),
                        doc_string_at(trial->spec, "result"));
    assert_int_equal(decision.verdict.denial.size > 0, decision.outcome == OUTCOME_DENIED);
    assert_int_equal(decision.verdict.patch != NULL, decision.outcome == OUTCOME_PATCHED);
    expect_verdict(trial, &decision.verdict);

    AUTO_FINDINGS struct findings findings =
        findings_of(trial, config, doc_at(trial->spec, "object"));
    expect_findings(trial, config, &findings);
    if (trial->looked_up) {
        trial->unreadable = true;
        AUTO_DECISION struct decision blind = decide(trial, config);
        assert_int_not_equal(blind.outcome, OUTCOME_DENIED);
    }
}

/* A case is about the rule that it names, or else the one that its file is named after. */
static struct trial trial_of(const json_object *spec, const char *file_name)
{
    const char *name = text_or(doc_string_at(spec, "rule"), basename(file_name));
    const char *stage = doc_string_at(spec, "stage");
    struct trial trial = {.spec = spec};

    while (trial.rule < RULE_COUNT && !text_equal(config_rule_name(trial.rule), name)) {
        trial.rule++;
    }
    stage = text_or(stage, trial.rule == RULE_TOLERATION ? "mutate" : "validate");
    trial.stage = text_equal(stage, "audit")    ? STAGE_AUDIT
                  : text_equal(stage, "mutate") ? STAGE_MUTATE
                  : text_equal(stage, "keep")   ? STAGE_KEEP
                                                : STAGE_VALIDATE;
    return trial;
}

static int run_file(const char *name)
{
    AUTO_FREE char *path = text_format("tests/cases/%s.yaml", name);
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
        trials[item.index] = trial_of(item.value, name);
        tests[item.index] = (struct CMUnitTest){.name = doc_string_at(item.value, "name"),
                                                .test_func = run_case,
                                                .initial_state = &trials[item.index]};
    }
    return _cmocka_run_group_tests(path, tests, count, NULL, NULL);
}

static bool has_case(const json_object *cases, const struct config *config,
                     const struct profile *profile, const char *result)
{
    DOC_EACH_ITEM (item, cases) {
        AUTO_OWNER struct owner owner =
            owner_identify(&(struct subject){.config = config}, doc_at(item.value, "object"));

        if (owner.profile == profile && !owner.uncovered &&
            text_equal(doc_string_at(item.value, "result"), result)) {
            return true;
        }
    }
    return false;
}

UNIT_TEST(every_built_in_profile_has_a_healthy_and_a_drifted_case)
{
    AUTO(config_cleanup) struct config *config = NULL;
    AUTO_JSON json_object *file = NULL;
    struct error err;

    assert_true(config_parse(NULL, &config, &err));
    assert_true(yaml_read_file("tests/cases/profiles.yaml", &file, &err));
    assert_true(config->profile_count >= 12);
    for (size_t i = 0; i < config->profile_count; i++) {
        const struct profile *profile = &config->profiles[i];
        /* A profile with no pointer can deny nothing. */
        bool exact = profile->node_selector != NULL || profile->tolerations != NULL;

        if (!has_case(doc_at(file, "cases"), config, profile, "allowed") ||
            !has_case(doc_at(file, "cases"), config, profile, exact ? "denied" : "warned")) {
            fail_msg("%s needs a healthy and a drifted case", profile->name);
        }
        assert_non_null(profile->owner_group);
        assert_non_null(profile->owner_resource);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_built_in_profile_has_a_healthy_and_a_drifted_case),
    };
    int failed = run_file("toleration") + run_file("placement") + run_file("rbac") +
                 run_file("rollout") + run_file("profiles") +
                 cmocka_run_group_tests(tests, NULL, NULL);

    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        AUTO_FREE char *name = text_format("edges/%s", config_rule_name(rule));

        failed += run_file(name);
    }
    return failed > 0;
}
