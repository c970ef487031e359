#include "tests/unit/unit.h"

#include "policy/links/learned.h"
#include "state/links.h"

#define ON_A "{nodeSelector: {pool: a}}"
#define ON_B "{nodeSelector: {pool: b}}"

/* The context is the owner, or NULL while it cannot be read. */
static enum lookup_status get(void *owner, const struct object_query *query, json_object **out,
                              struct error *why)
{
    (void)query;
    error_write(why, "not listed yet");
    *out = doc_share(owner);
    return *out != NULL ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
}

static enum lookup_status list_nothing(void *owner, const struct list_query *query,
                                       json_object **out, struct error *why)
{
    (void)owner;
    (void)query;
    (void)why;
    *out = doc_array_new();
    return LOOKUP_FOUND;
}

static const struct lookup_source source = {get, .list = list_nothing};

/* Lends what is remembered as seen, after one more look at an owner's spec and a pod's. */
static const json_object *seen_after(json_object *memory, time_t now, const char *spec,
                                     const char *pod)
{
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    AUTO_FREE char *owner_text =
        text_format("{apiVersion: a.io/v1, kind: Cache, metadata: {name: main}, spec: %s}",
                    text_or(spec, "{}"));
    AUTO_FREE char *workload_text =
        text_format("{metadata: {name: main, ownerReferences: [{apiVersion: a.io/v1, kind: Cache, "
                    "name: main}]}, spec: {template: {spec: %s}}}",
                    pod);
    AUTO_JSON json_object *owner = unit_doc_new(owner_text);
    AUTO_JSON json_object *workload = unit_doc_new(workload_text);
    AUTO_LOOKUP struct lookup lookup = {&source, .context = spec != NULL ? owner : NULL};
    struct subject subject = {config, kind_find("apps", "StatefulSet"), .object = workload,
                              .lookup = &lookup, .now = now};

    return doc_at(doc_item(learned_observe(&subject, memory), 0), "seen");
}

UNIT_TEST(a_value_is_remembered_until_the_workload_drops_it)
{
    AUTO_JSON json_object *memory = doc_object_new();

    unit_assert_doc(seen_after(memory, 0, ON_A, ON_A), "{pool: a}");
    unit_assert_doc(seen_after(memory, 100, ON_B, ON_A), "{pool: a}");
    unit_assert_doc(seen_after(memory, 200, ON_B, ON_B), "{pool: b}");
    unit_assert_doc(seen_after(memory, 300, "{}", ON_B), "{pool: b}");
    unit_assert_doc(seen_after(memory, 400, NULL, ON_B), "{pool: b}");
    assert_null(seen_after(memory, 500, "{}", "{}"));
}

UNIT_TEST(a_value_that_the_workload_had_long_before_its_owner_is_a_default)
{
    AUTO_JSON json_object *early = doc_object_new();
    AUTO_JSON json_object *late = doc_object_new();

    assert_null(seen_after(early, 0, "{}", ON_A));
    assert_null(seen_after(late, 0, "{}", ON_A));
    assert_non_null(seen_after(early, LINKS_ACCIDENT_AFTER_S - 1, ON_A, ON_A));
    assert_null(seen_after(late, LINKS_ACCIDENT_AFTER_S, ON_A, ON_A));
}

UNIT_TEST(what_an_operator_keeps_when_it_rewrites_a_field_is_its_default)
{
    const char *both = "{tolerations: [{key: a}, {key: b}]}";
    AUTO_JSON json_object *memory = doc_object_new();

    assert_non_null(seen_after(memory, 0, both, both));
    assert_non_null(seen_after(memory, 100, "{}", both));
    assert_null(seen_after(memory, 200, "{}", "{tolerations: [{key: a}]}"));
}

UNIT_TEST(a_label_that_stays_beside_its_successor_is_still_remembered)
{
    AUTO_JSON json_object *memory = doc_object_new();

    seen_after(memory, 0, ON_A, ON_A);
    unit_assert_doc(seen_after(memory, 100, "{nodeSelector: {disk: ssd}}",
                               "{nodeSelector: {pool: a, disk: ssd}}"),
                    "{pool: a}");
}

UNIT_TEST(a_field_that_names_something_else_is_tentative_until_a_change_is_followed)
{
    AUTO_JSON json_object *memory = doc_object_new();

    seen_after(memory, 0, "{worker: " ON_A "}", ON_A);
    seen_after(memory, 100, "{worker: " ON_A "}", ON_A);
    seen_after(memory, 200, "{worker: " ON_B "}", ON_A);
    assert_true(learned_is_tentative(doc_item(learned_of(memory), 0)));
    assert_non_null(seen_after(memory, 300, "{worker: " ON_B "}", ON_B));
    assert_false(learned_is_tentative(doc_item(learned_of(memory), 0)));
}

/* Whether the kind's record changes. */
static bool teaches(struct state *state, int number, time_t now, bool is_tentative)
{
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    AUTO_FREE char *text = text_format("{metadata: {name: w%d, ownerReferences: [{apiVersion: "
                                       "a.io/v1, kind: Cache, name: main}]}}",
                                       number);
    AUTO_JSON json_object *workload = unit_doc_new(text);
    AUTO_JSON json_object *owner =
        unit_doc_new("{apiVersion: a.io/v1, kind: Cache, metadata: {name: main}}");
    AUTO_JSON json_object *links =
        unit_doc_new("[{group: a.io, owner: Cache, from: /spec/a, to: affinity}]");
    AUTO(changes_done) struct changes changed;
    changes_init(&changed);
    AUTO_LOOKUP struct lookup lookup = {&source, .context = owner};
    struct subject subject = {config,
                              kind_find("apps", "StatefulSet"),
                              .object = workload,
                              .lookup = &lookup,
                              .now = now,
                              .links = links};

    doc_set_bool(doc_item(links, 0), "tentative", is_tentative);
    stored_links_add(state, &subject, &changed);
    return table_count(&changed.versions) > 0;
}

UNIT_TEST(a_full_record_of_a_kind_makes_room_but_not_again_at_once)
{
    AUTO(state_done) struct state stored = {0};
    const time_t now = 1000000;
    int number = 0;

    state_init(&stored, NULL, "ns", "holdfast");
    assert_false(teaches(&stored, number, now, true));
    while (number < 2 * MOST_LINKS_OF_A_KIND && teaches(&stored, number, now, false)) {
        number++;
    }
    assert_int_equal(number, MOST_LINKS_OF_A_KIND + MOST_LINKS_OF_A_KIND / 4);
    assert_true(teaches(&stored, number, now + LINKS_PRUNE_EVERY_S, false));
}

static bool can_request(const char *wanted_text)
{
    AUTO_JSON json_object *found =
        unit_doc_new("{limits: {memory: 1Gi, cpu: 500m, a.io/gpu: '2'}}");
    AUTO_JSON json_object *wanted = unit_doc_new(wanted_text);
    struct field_fix fix = {POD_RESOURCES, found, .wanted = wanted};
    bool is_possible = pod_field_fix(&fix);

    json_object_put(fix.value);
    return is_possible;
}

UNIT_TEST(a_repair_asks_for_no_more_than_the_limit)
{
    assert_true(can_request("{requests: {memory: 1024Mi, cpu: 100m}}"));
    assert_true(can_request("{requests: {memory: 4Gi}, limits: {memory: 4Gi}}"));
    assert_false(can_request("{requests: {memory: 4Gi}}"));
    assert_false(can_request("{requests: {cpu: 1}}"));
    assert_false(can_request("{requests: {a.io/gpu: 1}}"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_remembered_until_the_workload_drops_it),
        cmocka_unit_test(a_value_that_the_workload_had_long_before_its_owner_is_a_default),
        cmocka_unit_test(what_an_operator_keeps_when_it_rewrites_a_field_is_its_default),
        cmocka_unit_test(a_label_that_stays_beside_its_successor_is_still_remembered),
        cmocka_unit_test(a_field_that_names_something_else_is_tentative_until_a_change_is_followed),
        cmocka_unit_test(a_full_record_of_a_kind_makes_room_but_not_again_at_once),
        cmocka_unit_test(a_repair_asks_for_no_more_than_the_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
