/* Runs tests/cases/FOLDER/NAME.yaml, one cmocka test for each case. The README there has the
 * format. */
#include "tests/unit/unit.h"

#include <glob.h>
#include <stdlib.h>
#include <string.h>

#include "audit/files/owners.h"
#include "base/json/pointer.h"
#include "base/yaml/reader.h"
#include "policy/evaluate.h"
#include "policy/overrides.h"
#include "policy/owner.h"
#include "policy/rules/table.h"
#include "policy/rules/toleration/fence.h"
#include "server/admission.h"

#define CASES "tests/cases/"

struct trial {
    const char *rule_name;
    size_t rule;
    const struct fields *own_fields; /* that its rule declares, without those of the others */
    enum stage stage;
    const json_object *spec;
    const struct config *config;
    struct nodes *nodes;
    bool unreadable;
    bool looked_up;
};

/* For indexes and schemas. One of the queries is NULL. */
static enum lookup_status find_as_in_files(const struct trial *trial,
                                           const struct object_query *one,
                                           const struct list_query *many, json_object **out,
                                           struct error *why)
{
    AUTO(packed_list_done) struct packed_list objects = {0};
    const struct origin origin = {0};

    DOC_EACH_ITEM (item, doc_at(trial->spec, "related")) {
        packed_list_add(&objects, item.value, &origin, 0);
    }
    AUTO(file_owners_done) struct file_owners owners = file_owners_of(trial->config, &objects);
    AUTO_LOOKUP struct lookup files = file_owners_lookup(&owners);
    return one != NULL ? lookup_get(&files, one, out, why) : lookup_list(&files, many, out, why);
}

static json_object *related_new(const struct trial *trial, const struct list_query *query)
{
    const struct object_key *key = &query->collection;
    json_object *list = doc_array_new();

    DOC_EACH_ITEM (item, doc_at(trial->spec, "related")) {
        const char *namespace = object_namespace(item.value);

        if (key_is_of(key, object_api(item.value).group, doc_string_at(item.value, "kind")) &&
            (key->name == NULL || text_equal(object_name(item.value), key->name)) &&
            (namespace == NULL ||
             text_matches(text_or(key->namespace, key->name != NULL ? "" : "*"), namespace))) {
            list_query_offer(query, item.value, list);
        }
    }
    return list;
}

static enum lookup_status get_related(void *context, const struct object_query *query,
                                      json_object **out, struct error *why)
{
    struct trial *trial = context;

    trial->looked_up |= query->age != AGE_AT_HAND;
    if (trial->unreadable) {
        error_write(why, "timed out");
        return LOOKUP_UNKNOWN;
    }
    if (text_equal(query->key.group, OWN_GROUP)) {
        return find_as_in_files(trial, query, NULL, out, why);
    }
    AUTO_JSON json_object *list =
        related_new(trial, &(struct list_query){.collection = query->key});
    *out = doc_share(doc_item(list, 0));
    return *out != NULL ? LOOKUP_FOUND : LOOKUP_ABSENT;
}

static enum lookup_status list_related(void *context, const struct list_query *query,
                                       json_object **out, struct error *why)
{
    struct trial *trial = context;

    trial->looked_up = true;
    if (trial->unreadable) {
        error_write(why, "timed out");
        return LOOKUP_UNKNOWN;
    }
    if (query->term != NULL && !text_equal(query->collection.kind, "Pod")) {
        return find_as_in_files(trial, NULL, query, out, why);
    }
    *out = related_new(trial, query);
    return LOOKUP_FOUND;
}

static struct nodes *nodes_of(void *context)
{
    const struct trial *trial = context;

    return text_equal(doc_string_at(trial->spec, "nodes"), "unreadable") ? NULL : trial->nodes;
}

/* A case with no `nodes` has no cluster. */
static struct lookup lookup_of(struct trial *trial)
{
    static const struct lookup_source source = {get_related, list_related, .nodes = nodes_of};

    return (struct lookup){&source, trial, .is_offline = doc_at(trial->spec, "nodes") == NULL};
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
    doc_set_string(doc_ensure_object(request, "options"), "fieldManager",
                   doc_string_at(trial->spec, "manager"));
    doc_set(request, "object", doc_share(object));
    doc_set(request, "oldObject", doc_share(old));
    const char *text = doc_print(doc);
    assert_true(review_parse(config, text, strlen(text), trial->stage, &review, &err));
    assert_null(review.unreadable);
    return review;
}

/* The fields that a rule does not declare must change none of its findings. */
static void expect_same_uncut(struct subject subject, const json_object *object,
                              const struct trial *trial, const struct findings *findings)
{
    AUTO_FINDINGS struct findings uncut = {0};
    struct text said[2] = {{0}};
    const struct findings *both[] = {findings, &uncut};

    subject.object = object;
    subject.old = doc_at(trial->spec, "old");
    rules_evaluate(&subject, trial->stage, &uncut);
    for (size_t side = 0; side < ARRAY_LEN(both); side++) {
        for (size_t i = 0; i < both[side]->count; i++) {
            const struct finding *finding = &both[side]->items[i];
            AUTO_FREE char *detail = finding_detail(finding);

            if (finding->rule == trial->rule) {
                text_printf(&said[side], "%s %d %s\n", detail, finding->enforceable,
                            doc_print(finding->patch));
            }
        }
    }
    assert_string_equal(text_string(&said[0]), text_string(&said[1]));
    text_done(&said[0]);
    text_done(&said[1]);
}

static bool is_audit(const struct trial *trial)
{
    return (trial->stage & (STAGE_AUDIT | STAGE_DELETED)) != 0;
}

/* Cut down as an audit of a cluster reads it. `said` gets the rule's messages, and `repair` what
 * the controller would send. */
static struct findings audit(struct trial *trial, const struct config *config,
                             const json_object *sketch, struct text *said, json_object **repair)
{
    const char *kind_name = text_or(doc_string_at(sketch, "kind"), "DaemonSet");
    const struct kind *kind = kind_find(api_of(sketch, kind_name).group, kind_name);
    const char *text = doc_print(sketch);
    AUTO_JSON json_object *object = NULL;
    AUTO_JSON json_object *observations = doc_object_new();
    struct findings findings = {0};
    struct error err;

    assert_true(
        skim_parse(text, strlen(text), fields_of_audit(trial->own_fields, kind), &object, &err));
    doc_set(observations, trial->rule_name, doc_share(doc_at(trial->spec, "observed")));
    AUTO_LOOKUP struct lookup lookup = lookup_of(trial);
    struct subject subject = {
        .config = config,
        .kind = kind,
        .namespace = kind->namespaced ? "scan" : NULL,
        .object = object,
        .lookup = &lookup,
        .observations = observations,
        .now = doc_int_at(trial->spec, "now"),
    };
    struct overridden overridden;

    overrides_resolve(&subject, &overridden);
    rule_set ran = rules_evaluate(&subject, trial->stage, &findings);
    assert_true((ran & rules_for(config, kind, trial->stage) & RULE_BIT(trial->rule)) != 0);
    expect_same_uncut(subject, sketch, trial, &findings);
    for (size_t i = 0; said != NULL && i < findings.count; i++) {
        AUTO_FREE char *message = finding_message(&findings.items[i], &subject);

        text_append(said, findings.items[i].rule == trial->rule ? message : "");
    }
    if (repair != NULL) {
        *repair = rules_fix(&subject, object, RULE_BIT(trial->rule), FIX_CERTAIN);
    }
    return findings;
}

static struct findings findings_of(struct trial *trial, const struct config *config,
                                   const json_object *object)
{
    if (is_audit(trial)) {
        return audit(trial, config, object, NULL, NULL);
    }
    struct config alone = *config;
    alone.fields = (struct fields *)trial->own_fields;
    AUTO(review_done) struct review review = review_of(trial, &alone, object);
    AUTO_LOOKUP struct lookup lookup = lookup_of(trial);
    struct subject subject = review_subject(&review, config, &lookup);
    struct overridden overridden;
    struct findings findings = {0};

    if (review.kind != NULL) {
        overrides_resolve(&subject, &overridden);
        rules_evaluate(&subject, trial->stage, &findings);
        expect_same_uncut(subject, object, trial, &findings);
    }
    return findings;
}

/* A case must say something of whatever is said. */
static void expect_words(const struct trial *trial, const char *said)
{
    const char *says = doc_string_at(trial->spec, "says");
    const char *never_says = doc_string_at(trial->spec, "neverSays");

    if (text_is_empty(says) && !text_is_empty(said)) {
        fail_msg("the case needs a `says` for: %s", said);
    }
    unit_assert_contains(said, text_or(says, ""));
    if (never_says != NULL && strstr(said, never_says) != NULL) {
        fail_msg("\"%s\" holds \"%s\"", said, never_says);
    }
}

static struct decision decide(struct trial *trial, const struct config *config)
{
    AUTO(review_done)
    struct review review = review_of(trial, config, doc_at(trial->spec, "object"));
    AUTO_LOOKUP struct lookup lookup = lookup_of(trial);

    return admission_decide(&review, review_subject(&review, config, &lookup), trial->stage);
}

static void expect_verdict(const struct trial *trial, const struct verdict *verdict)
{
    AUTO_TEXT struct text said = {0};
    const json_object *patched = doc_at(trial->spec, "patched");
    AUTO_JSON json_object *object = doc_copy(doc_at(trial->spec, "object"));
    struct error err;

    text_append(&said, text_string(&verdict->denial));
    DOC_EACH_ITEM (warning, verdict->warnings) {
        text_printf(&said, "%s%s", said.size > 0 ? "\n" : "", doc_string(warning.value));
    }
    expect_words(trial, said.data);
    if (doc_true_at(trial->spec, "quiet")) {
        assert_null(verdict->warnings);
    }
    assert_true(patch_apply(object, verdict->patch, &err));
    if (patched != NULL) {
        unit_assert_doc(doc_at(doc_at(object, "spec", "template", "spec"), "tolerations"),
                        doc_print(patched));
    }
    if (doc_at(trial->spec, "fence") != NULL) {
        AUTO_TEXT struct text fence = {0};

        fence_describe(fence_in(doc_at(doc_at(object, "spec", "template", "spec"), "affinity")),
                       &fence);
        assert_string_equal(text_string(&fence), doc_string_at(trial->spec, "fence"));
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
        /* Keeping what was there leaves a violation that waits for a rollout as it was. */
        bool only_kept =
            finding->result == FINDING_ADVICE && after.items[i].result != FINDING_ADVICE;

        assert_false(!only_kept && after.items[i].rule == finding->rule &&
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

        if (finding->rule != trial->rule) {
            continue;
        }
        if (paths != NULL) {
            assert_string_equal(finding->path, text_or(doc_string(doc_item(paths, count++)), ""));
        }
        if (doc_at(trial->spec, "severity") != NULL) {
            assert_string_equal(severity_name(finding->severity),
                                doc_string_at(trial->spec, "severity"));
        }
        /* These clear only once the API server has made a new revision, or the object again. */
        if (finding->patch != NULL && doc_at(trial->spec, "observed", "changed") == NULL &&
            trial->stage != STAGE_DELETED) {
            expect_fix_to_clear(trial, config, finding);
        }
    }
    assert_int_equal(count, doc_count(paths));
}

static void run_audit_case(struct trial *trial, const struct config *config)
{
    AUTO_JSON json_object *repair = NULL;
    AUTO_TEXT struct text said = {0};
    AUTO_FINDINGS struct findings findings =
        audit(trial, config, doc_at(trial->spec, "object"), &said, &repair);

    assert_string_equal(findings_count(&findings, trial->rule, FINDING_VIOLATION) > 0 ? "violation"
                        : findings_count(&findings, trial->rule, FINDING_UNKNOWN) > 0 ? "unknown"
                                                                                      : "clean",
                        doc_string_at(trial->spec, "result"));
    expect_words(trial, text_string(&said));
    assert_int_equal(!doc_is_empty(repair), doc_true_at(trial->spec, "repairs"));
    assert_int_equal(findings.recheck_at, doc_int_at(trial->spec, "recheck"));
    expect_findings(trial, config, &findings);
}

static void expect_known_keys(const json_object *map, const char *const *known)
{
    DOC_EACH_MEMBER (member, map) {
        if (!text_equal(member.key, text_nearest(member.key, known))) {
            fail_msg("unknown key \"%s\"; the nearest is \"%s\"", member.key,
                     text_nearest(member.key, known));
        }
    }
}

/* By default, the first of these at which the rule has a check. */
static enum stage stage_of(const json_object *spec, const struct rule *rule)
{
    static const struct {
        const char *name;
        enum stage stage;
    } stages[] = {{"validate", STAGE_VALIDATE},
                  {"mutate", STAGE_MUTATE},
                  {"keep", STAGE_KEEP},
                  {"audit", STAGE_AUDIT},
                  {"deleted", STAGE_DELETED}};
    const char *name = doc_string_at(spec, "stage");
    unsigned of_rule = 0;

    for (const struct rule_check *check = rule->checks; check->run != NULL; check++) {
        of_rule |= check->stages;
    }
    for (size_t i = 0; i < ARRAY_LEN(stages); i++) {
        if (name != NULL ? text_equal(name, stages[i].name) : (of_rule & stages[i].stage) != 0) {
            return stages[i].stage;
        }
    }
    fail_msg("unknown stage \"%s\"", text_or(name, ""));
    return STAGE_AUDIT;
}

static void run_case(void **state)
{
    struct trial *trial = *state;
    AUTO(config_cleanup) struct config *config = NULL;
    struct error err;

    expect_known_keys(trial->spec,
                      DOC_PATH("name", "rule", "stage", "object", "old", "user", "groups", "config",
                               "related", "unreadable", "result", "paths", "says", "neverSays",
                               "quiet", "fixed", "patched", "observed", "now", "repairs", "recheck",
                               "nodes", "manager", "fence", "severity"));
    assert_true(config_parse(doc_at(trial->spec, "config"), all_rules, &config, &err));
    trial->rule = config_find_rule(config, trial->rule_name);
    assert_in_range(trial->rule, 0, config->rule_count - 1);
    AUTO(fields_cleanup)
    struct fields *own_fields = fields_new(
        (const struct rule *const[]){all_rules[trial->rule], NULL}, config->override_count > 0);
    AUTO(nodes_cleanup) struct nodes *nodes = nodes_new();
    DOC_EACH_ITEM (node, doc_at(trial->spec, "nodes")) {
        if (doc_at(node.value, "spec", "template") != NULL) {
            doc_set_string(node.value, "kind", "NodePool");
        }
        nodes_put(nodes, node.value);
    }
    trial->config = config;
    trial->nodes = nodes;
    trial->own_fields = own_fields;
    trial->stage = stage_of(trial->spec, all_rules[trial->rule]);
    trial->unreadable = doc_true_at(trial->spec, "unreadable");
    if (is_audit(trial)) {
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

/* A case is about the rule that it names, or else the one that its folder is named after. */
static int run_file(const char *path)
{
    const char *rest = path + strlen(CASES);
    AUTO_FREE char *folder = text_format("%.*s", (int)strcspn(rest, "/"), rest);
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
        trials[item.index] = (struct trial){
            .spec = item.value, .rule_name = text_or(doc_string_at(item.value, "rule"), folder)};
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
            owner_identify(&(struct subject){.config = config,
                                             .kind = kind_find("apps", "DaemonSet"),
                                             .object = doc_at(item.value, "object")});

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

    assert_true(config_parse(NULL, all_rules, &config, &err));
    assert_true(yaml_read_file(CASES "profiles/built-in.yaml", &file, &err));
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
    int failed = cmocka_run_group_tests(tests, NULL, NULL);
    glob_t files;

    if (glob(CASES "*/*", 0, NULL, &files) != 0) {
        print_error("there are no cases in " CASES "\n");
        return 1;
    }
    for (size_t i = 0; i < files.gl_pathc; i++) {
        failed += run_file(files.gl_pathv[i]);
    }
    globfree(&files);
    return failed > 0;
}
