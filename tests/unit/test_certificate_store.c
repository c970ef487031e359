#include "certs/store.h"

#include "base/clock.h"
#include "tests/unit/scratch.h"
#include "tests/unit/scripted_api.h"
#include "tests/unit/unit.h"

#define RESOURCE(plural, kind) \
    ANSWER(200, "{\"resources\":[{\"name\":\"" plural "\",\"kind\":\"" kind "\"}]}")
#define OBJECT(version, rest) \
    ANSWER(200, "{\"metadata\":{\"resourceVersion\":\"" version "\"}" rest "}")
#define ABSENT ANSWER(404, "{\"details\":{\"name\":\"x\"}}")

/* A mutating configuration whose bundle is "abc", no validating one, then the Secrets' kind. */
#define UP_TO_THE_SECRETS                                                                         \
    RESOURCE("m", "MutatingWebhookConfiguration"),                                                \
        OBJECT("1", ",\"webhooks\":[{\"name\":\"a\",\"clientConfig\":{\"caBundle\":\"YWJj\"}}]"), \
        RESOURCE("v", "ValidatingWebhookConfiguration"), ABSENT, RESOURCE("secrets", "Secret")

static struct error err;

static struct certificate_store store_on(const struct scripted_api *api)
{
    static const struct store_names names = {"n", {"w", "w", "tls", "ca"}};

    return (struct certificate_store){
        .client = scripted_api_client(api), .names = &names, .deadline_ms = clock_now_ms() + 20000};
}

static enum kube_status take_step(const struct certificate_store *store, enum rotation_step step,
                                  const char *trusted)
{
    AUTO_PLAN struct rotation_plan plan = {.step = step};

    text_append(&plan.trusted, trusted);
    return store_take_step(store, NULL, &plan, 0, &err);
}

UNIT_TEST(the_ca_is_read_last_and_writes_carry_the_version_that_was_read)
{
    AUTO_API struct scripted_api *api = scripted_api_new(
        SCRIPT(UP_TO_THE_SECRETS, ABSENT, OBJECT("2", ""), ANSWER(409, ""), ABSENT));
    AUTO(store_done) struct certificate_store store = store_on(api);

    assert_true(store_read(&store, &err));
    assert_true(text_ends_with(scripted_api_requests(api), "tls\nGET /api/v1/secrets/ca\n"));
    assert_int_equal(take_step(&store, ROTATION_PUBLISH, "abc"), KUBE_OK);
    assert_string_equal(scripted_api_requests(api), "");
    assert_int_equal(take_step(&store, ROTATION_PUBLISH, "new"), KUBE_CONFLICT);
    unit_assert_contains(scripted_api_requests(api), "\"resourceVersion\":\"1\"");
    assert_int_equal(take_step(&store, ROTATION_DROP, ""), KUBE_CONFLICT);
    unit_assert_contains(scripted_api_requests(api), "\"resourceVersion\":\"2\"");
}

UNIT_TEST(an_unreadable_secret_is_not_a_missing_one)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(UP_TO_THE_SECRETS, ANSWER(403, "")));
    AUTO(store_done) struct certificate_store store = store_on(api);

    assert_false(store_read(&store, &err));
    assert_string_equal(err.message, "Secret n/tls: the API server answered 403");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_ca_is_read_last_and_writes_carry_the_version_that_was_read),
        cmocka_unit_test(an_unreadable_secret_is_not_a_missing_one),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
