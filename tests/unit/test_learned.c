#include "tests/unit/unit.h"

#include "policy/links/learned.h"

#define ON_A "{nodeSelector: {pool: a}}"
#define ON_B "{nodeSelector: {pool: b}}"

/* The context is the owner, or NULL while it cannot be read. */
static enum lookup_status get(void *owner, const struct lookup_key *key, json_object **out,
                              struct error *why)
{
    error_write(why, "not listed yet");
    *out = key->topic == LOOKUP_INDEX ? doc_array_new() : doc_share(owner);
    return *out != NULL ? LOOKUP_FOUND : LOOKUP_UNKNOWN;
}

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
    struct lookup lookup = {get, spec != NULL ? owner : NULL};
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

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_value_is_remembered_until_the_workload_drops_it),
        cmocka_unit_test(a_value_that_the_workload_had_long_before_its_owner_is_a_default),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
