#include "state/digest_key.h"

#include "tests/unit/scratch.h"
#include "tests/unit/scripted_api.h"
#include "tests/unit/unit.h"

#define SECRETS ANSWER(200, "{\"resources\":[{\"name\":\"secrets\",\"kind\":\"Secret\"}]}")
#define STORED(format, data)                                                                   \
    ANSWER(200, "{\"metadata\":{\"annotations\":{\"holdfast.dev/digest-key-format\":\"" format \
                "\"}},\"data\":" data "}")

static struct error err;

static char *key_new(const struct scripted_api *api)
{
    AUTO(state_done) struct state state = {0};
    char *key = NULL;

    state_init(&state, scripted_api_client(api), "n", "h");
    return digest_key_load(&state, true, &key, &err) ? key : NULL;
}

UNIT_TEST(a_stored_key_is_used_as_it_is)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(SECRETS, STORED("1", "{\"key\":\"YWJj\"}")));
    AUTO_FREE char *key = key_new(api);

    assert_string_equal(key, "YWJj");
}

UNIT_TEST(a_later_format_is_refused_and_not_written_to)
{
    AUTO_API struct scripted_api *api = scripted_api_new(SCRIPT(SECRETS, STORED("2", "{}")));
    AUTO_FREE char *key = key_new(api);

    assert_null(key);
    unit_assert_contains(err.message, "the only one that this release knows");
    assert_string_equal(scripted_api_requests(api),
                        "GET /api/v1\nGET /api/v1/secrets/h-digest-key\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stored_key_is_used_as_it_is),
        cmocka_unit_test(a_later_format_is_refused_and_not_written_to),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
