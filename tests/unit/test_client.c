/* With discovery, paging and the transport, which show only through the client. */
#include "kube/client.h"

#include <string.h>

#include "base/clock.h"
#include "kube/connection.h"
#include "tests/unit/scratch.h"
#include "tests/unit/scripted_api.h"
#include "tests/unit/unit.h"

#define MICE                                                                     \
    ANSWER(200, "{\"resources\":[{\"name\":\"mice/status\",\"kind\":\"Mouse\"}," \
                "{\"name\":\"mice\",\"kind\":\"Mouse\",\"namespaced\":true}]}")
#define NO_ROUTE ANSWER(404, "404 page not found")
#define EMPTY ANSWER(200, "{}")
#define JERRY "/apis/zoo.dev/v1/namespaces/n/mice/jerry"

#define PAGE(next, items) \
    ANSWER(200, "{\"metadata\":{\"continue\":\"" next "\"},\"items\":[" items "]}")
#define MOUSE(name) "{\"metadata\":{\"name\":\"" name "\"}}"

static const struct object_key jerry = {"zoo.dev", "v1", "Mouse", "n", "jerry"};
static struct error err;

static int64_t soon(void)
{
    return clock_now_ms() + 20000;
}

static enum kube_status get(const struct scripted_api *api, const struct object_key *ref)
{
    AUTO_JSON json_object *object = NULL;

    return kube_get(scripted_api_client(api), ref, NULL, soon(), &object, &err);
}

UNIT_TEST(a_known_kind_costs_one_round_trip)
{
    static const struct shape shape[] = {{"spec", NULL}, {0}};
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(MICE, EMPTY, ANSWER(200, "{\"spec\":1,\"status\":2}")));
    AUTO_JSON json_object *object = NULL;

    assert_int_equal(get(api, &jerry), KUBE_OK);
    assert_string_equal(scripted_api_requests(api), "GET /apis/zoo.dev/v1\nGET " JERRY "\n");
    assert_int_equal(kube_get(scripted_api_client(api), &jerry, shape, soon(), &object, &err),
                     KUBE_OK);
    assert_string_equal(scripted_api_requests(api), "GET " JERRY "\n");
    unit_assert_doc(object, "{spec: 1}");
}

static bool admits_nothing(void *context, size_t buffered_bytes, struct error *why)
{
    (void)context, (void)buffered_bytes;
    return error_set(why, "no room");
}

UNIT_TEST(a_closed_gate_leaves_the_answer_unknown_and_holds_up_no_other_call)
{
    AUTO_API struct scripted_api *api = scripted_api_new(SCRIPT(MICE, EMPTY, EMPTY));
    struct kube_client gated = *scripted_api_client(api);

    gated.gate.admits = admits_nothing;
    assert_int_equal(kube_get(&gated, &jerry, NULL, soon(), NULL, &err), KUBE_FAILED);
    assert_string_equal(err.message, "no room");
    assert_int_equal(get(api, &jerry), KUBE_OK);
}

UNIT_TEST(no_name_reaches_another_url)
{
    static const char *const bad[] = {NULL, "", ".", "..", "a/b", "../x", "a%2Fb"};
    AUTO_API struct scripted_api *api = scripted_api_new(SCRIPT(MICE, EMPTY));
    struct object_key odd = {"zoo.dev", "v1", "Mouse", "n", "a b?watch=1#\r\n\xc3\xa9"};

    assert_int_equal(get(api, &odd), KUBE_OK);
    unit_assert_contains(scripted_api_requests(api), "/mice/a%20b%3Fwatch%3D1%23%0D%0A%C3%A9\n");
    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        assert_int_equal(get(api, &(struct object_key){"zoo.dev", "v1", "Mouse", "n", bad[i]}),
                         KUBE_FAILED);
        assert_int_equal(get(api, &(struct object_key){"zoo.dev", "v1", "Mouse", bad[i], "jerry"}),
                         KUBE_FAILED);
        unit_assert_contains(err.message, "is not a valid namespace");
    }
    assert_int_equal(get(api, &(struct object_key){"..", "v1", "Mouse", "n", "jerry"}),
                     KUBE_FAILED);
    assert_string_equal(scripted_api_requests(api), "");
}

UNIT_TEST(a_missing_route_is_not_a_missing_object)
{
    AUTO_API struct scripted_api *api = scripted_api_new(
        SCRIPT(MICE, ANSWER(404, "{\"details\":{\"name\":\"jerry\"}}"), /* the object is gone */
               NO_ROUTE, MICE, ANSWER(404, "{\"details\":{}}"),         /* discovery is behind */
               NO_ROUTE, NO_ROUTE));                                    /* the kind is gone */

    assert_int_equal(get(api, &jerry), KUBE_NOT_FOUND);
    assert_int_equal(get(api, &jerry), KUBE_FAILED);
    assert_int_equal(get(api, &jerry), KUBE_NO_SUCH_KIND);
}

UNIT_TEST(a_retired_version_gives_way_to_one_that_serves_the_kind)
{
    AUTO_API struct scripted_api *api = scripted_api_new(
        SCRIPT(MICE, NO_ROUTE, NO_ROUTE,
               ANSWER(200, "{\"preferredVersion\":{\"version\":\"v3\"},"
                           "\"versions\":[{\"version\":\"v3\"},{\"version\":\"v2\"}]}"),
               ANSWER(200, "{\"resources\":[]}"), MICE, EMPTY));

    assert_int_equal(get(api, &jerry), KUBE_OK);
    unit_assert_contains(scripted_api_requests(api),
                         "GET /apis/zoo.dev/v2/namespaces/n/mice/jerry");
}

UNIT_TEST(failed_discovery_does_not_say_that_a_kind_is_absent)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(ANSWER(503, "busy"), ANSWER(200, "<html>"), EMPTY));

    for (int i = 0; i < 3; i++) {
        assert_int_equal(get(api, &jerry), KUBE_FAILED);
    }
}

UNIT_TEST(each_answer_has_its_status)
{
    AUTO_API struct scripted_api *api = scripted_api_new(
        SCRIPT(MICE, ANSWER(403, "{\"message\":\"no mice for you\"}"), ANSWER(409, ""),
               ANSWER(410, ""), ANSWER(200, "[]"), {302, "", "Location", "/elsewhere"}));

    assert_int_equal(get(api, &jerry), KUBE_FORBIDDEN);
    assert_string_equal(err.message, "the API server answered 403: no mice for you");
    assert_int_equal(get(api, &jerry), KUBE_CONFLICT);
    assert_int_equal(get(api, &jerry), KUBE_GONE);
    assert_int_equal(get(api, &jerry), KUBE_FAILED);
    assert_int_equal(get(api, &jerry), KUBE_FAILED);
    assert_null(strstr(scripted_api_requests(api), "elsewhere"));
}

UNIT_TEST(a_429_is_retried_within_the_deadline_and_a_401_once)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(MICE, ANSWER(429, ""), ANSWER(429, ""), EMPTY,
                                {429, "", "Retry-After", "600"}, ANSWER(401, ""), ANSWER(401, "")));

    assert_int_equal(get(api, &jerry), KUBE_OK);
    assert_int_equal(get(api, &jerry), KUBE_FAILED);
    unit_assert_contains(err.message, "429");
    assert_int_equal(get(api, &jerry), KUBE_FAILED);
    unit_assert_contains(err.message, "401");
}

UNIT_TEST(a_past_deadline_sends_nothing)
{
    AUTO_API struct scripted_api *api = scripted_api_new(SCRIPT(MICE));
    struct kube_resource resource;

    assert_int_equal(kube_resolve(scripted_api_client(api), &jerry, 0, &resource, &err),
                     KUBE_FAILED);
    assert_string_equal(scripted_api_requests(api), "");
}

static bool collect(void *items, json_object *object)
{
    doc_append(items, doc_share(object));
    return !doc_true_at(object, "last");
}

static enum kube_status list_into(const struct scripted_api *api, json_object *items,
                                  const struct shape *shape, struct text *version)
{
    struct kube_list list = {
        .field_selector = "a in (b)", .shape = shape, .visit = collect, .context = items};

    return kube_list(scripted_api_client(api),
                     &(struct object_key){"zoo.dev", .version = "v1", "Mouse"}, &list, version,
                     &err);
}

UNIT_TEST(lists_follow_pages_and_name_each_item)
{
    static const struct shape shape[] = {{"a", NULL}, {0}};
    AUTO_API struct scripted_api *api = scripted_api_new(
        SCRIPT(MICE,
               ANSWER(200, "{\"metadata\":{\"continue\":\"x+y\"}, \"items\" : [ "
                           "{\"a\":\"}]\\\"\\\\\",\"b\":1} , {\"a\":[{}]} ]}"),
               ANSWER(200, "{\"items\":null,\"metadata\":{\"resourceVersion\":\"7\"}}")));
    AUTO_JSON json_object *items = doc_array_new();
    AUTO_TEXT struct text version = {0};

    assert_int_equal(list_into(api, items, shape, &version), KUBE_OK);
    unit_assert_doc(items, "[{a: '}]\"\\', apiVersion: zoo.dev/v1, kind: Mouse},"
                           " {a: [{}], apiVersion: zoo.dev/v1, kind: Mouse}]");
    assert_string_equal(version.data, "7");
    unit_assert_contains(scripted_api_requests(api),
                         "/v1/mice?limit=100&fieldSelector=a%20in%20%28b%29&continue=x%2By\n");
}

UNIT_TEST(a_visitor_ends_a_list_and_a_broken_page_fails_it)
{
    AUTO_API struct scripted_api *api = scripted_api_new(SCRIPT(
        MICE, ANSWER(200, "{\"metadata\":{\"continue\":\"x\"},\"items\":[{\"last\":true},{}]}"),
        EMPTY, ANSWER(200, "{\"items\":[1]}"), ANSWER(200, "{\"items\":[{},")));
    AUTO_JSON json_object *items = doc_array_new();

    assert_int_equal(list_into(api, items, NULL, NULL), KUBE_OK);
    for (int i = 0; i < 3; i++) {
        assert_int_equal(list_into(api, items, NULL, NULL), KUBE_FAILED);
    }
    assert_int_equal(doc_count(items), 1);
}

UNIT_TEST(too_large_a_response_fails_a_get_and_shrinks_a_page)
{
    AUTO_FREE char *huge = memory_new(RESPONSE_LIMIT + 2);
    AUTO_JSON json_object *items = doc_array_new();

    memset(huge, ' ', RESPONSE_LIMIT + 1);
    AUTO_API struct scripted_api *api = scripted_api_new(
        SCRIPT(MICE, ANSWER(200, huge), ANSWER(200, huge), ANSWER(200, "{\"items\":[]}")));
    assert_int_equal(get(api, &jerry), KUBE_FAILED);
    unit_assert_contains(err.message, "limit of 16 MiB");
    assert_int_equal(list_into(api, items, NULL, NULL), KUBE_OK);
    unit_assert_contains(scripted_api_requests(api), "?limit=25&");
}

UNIT_TEST(writes_name_their_manager_and_leave_nothing_on_the_connection)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(MICE, EMPTY, EMPTY, EMPTY, EMPTY, EMPTY));
    struct kube_client *client = scripted_api_client(api);
    AUTO_JSON json_object *body = doc_object_new();

    assert_int_equal(kube_send(client, KUBE_CREATE, &jerry, body, soon(), NULL, &err), KUBE_OK);
    assert_int_equal(kube_send(client, KUBE_UPDATE, &jerry, body, soon(), NULL, &err), KUBE_OK);
    assert_int_equal(kube_send(client, KUBE_PATCH_JSON, &jerry, body, soon(), NULL, &err), KUBE_OK);
    assert_int_equal(kube_send(client, KUBE_DELETE, &jerry, NULL, soon(), NULL, &err), KUBE_OK);
    assert_int_equal(get(api, &jerry), KUBE_OK);
    assert_string_equal(
        scripted_api_requests(api),
        "GET /apis/zoo.dev/v1\n"
        "POST /apis/zoo.dev/v1/namespaces/n/mice?fieldManager=holdfast application/json {}\n"
        "PUT " JERRY "?fieldManager=holdfast application/json {}\n"
        "PATCH " JERRY "?fieldManager=holdfast application/json-patch+json {}\n"
        "DELETE " JERRY "\n"
        "GET " JERRY "\n");
}

UNIT_TEST(a_read_is_retried_after_a_5xx_that_asks_for_that)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(MICE, {503, "", "Retry-After", "0"}, {504, "", "retry-after", "1"},
                                EMPTY, ANSWER(503, ""), EMPTY));

    assert_int_equal(get(api, &jerry), KUBE_OK);
    assert_int_equal(get(api, &jerry), KUBE_FAILED);
}

UNIT_TEST(a_write_that_may_have_happened_is_not_sent_again)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(MICE, {503, "", "Retry-After", "0"}, ANSWER(HANG_UP, ""), EMPTY,
                                ANSWER(HANG_UP, ""), EMPTY));
    AUTO_JSON json_object *mouse = doc_object_new();
    struct kube_client *client = scripted_api_client(api);

    assert_int_equal(kube_send(client, KUBE_DELETE, &jerry, NULL, soon(), NULL, &err), KUBE_FAILED);
    assert_int_equal(kube_send(client, KUBE_CREATE, &jerry, mouse, soon(), NULL, &err),
                     KUBE_FAILED);
    unit_assert_contains(err.message, "before the answer to a write");
    assert_int_equal(get(api, &jerry), KUBE_OK);
    assert_int_equal(get(api, &jerry), KUBE_OK);
}

UNIT_TEST(a_list_that_expires_goes_on_with_the_token_that_is_offered)
{
    AUTO_API struct scripted_api *api = scripted_api_new(
        SCRIPT(MICE, PAGE("old", MOUSE("a")), ANSWER(410, "{\"metadata\":{\"continue\":\"new\"}}"),
               PAGE("", MOUSE("b")), PAGE("old", ""), ANSWER(410, ""), PAGE("old", ""),
               ANSWER(410, "{\"metadata\":{\"continue\":\"new\"}}")));
    AUTO_JSON json_object *items = doc_array_new();
    AUTO_TEXT struct text version = {0};

    assert_int_equal(list_into(api, items, NULL, NULL), KUBE_OK);
    assert_int_equal(doc_count(items), 2);
    unit_assert_contains(scripted_api_requests(api), "&continue=new\n");
    assert_int_equal(list_into(api, items, NULL, NULL), KUBE_GONE);
    /* No watch could follow it. */
    assert_int_equal(list_into(api, items, NULL, &version), KUBE_GONE);
}

UNIT_TEST(a_list_that_goes_in_a_circle_fails)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(MICE, PAGE("x", ""), PAGE("y", ""), PAGE("x", "")));

    assert_int_equal(list_into(api, NULL, NULL, NULL), KUBE_FAILED);
    unit_assert_contains(err.message, "repeats a continue token");
}

UNIT_TEST(a_long_list_is_not_taken_from_the_cache_which_ignores_a_limit)
{
    AUTO_FREE char *spaces = memory_new(3 * MIB);

    memset(spaces, ' ', 3 * MIB - 1);
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(MICE, ANSWER(200, spaces), PAGE("", "")));
    assert_int_equal(kube_list(scripted_api_client(api), &jerry,
                               &(struct kube_list){.may_lag = true}, NULL, &err),
                     KUBE_OK);
    unit_assert_contains(
        scripted_api_requests(api),
        "/mice?resourceVersion=0\nGET /apis/zoo.dev/v1/namespaces/n/mice?limit=100\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_known_kind_costs_one_round_trip),
        cmocka_unit_test(a_closed_gate_leaves_the_answer_unknown_and_holds_up_no_other_call),
        cmocka_unit_test(no_name_reaches_another_url),
        cmocka_unit_test(a_missing_route_is_not_a_missing_object),
        cmocka_unit_test(a_retired_version_gives_way_to_one_that_serves_the_kind),
        cmocka_unit_test(failed_discovery_does_not_say_that_a_kind_is_absent),
        cmocka_unit_test(each_answer_has_its_status),
        cmocka_unit_test(a_429_is_retried_within_the_deadline_and_a_401_once),
        cmocka_unit_test(a_past_deadline_sends_nothing),
        cmocka_unit_test(lists_follow_pages_and_name_each_item),
        cmocka_unit_test(a_visitor_ends_a_list_and_a_broken_page_fails_it),
        cmocka_unit_test(too_large_a_response_fails_a_get_and_shrinks_a_page),
        cmocka_unit_test(writes_name_their_manager_and_leave_nothing_on_the_connection),
        cmocka_unit_test(a_read_is_retried_after_a_5xx_that_asks_for_that),
        cmocka_unit_test(a_write_that_may_have_happened_is_not_sent_again),
        cmocka_unit_test(a_list_that_expires_goes_on_with_the_token_that_is_offered),
        cmocka_unit_test(a_list_that_goes_in_a_circle_fails),
        cmocka_unit_test(a_long_list_is_not_taken_from_the_cache_which_ignores_a_limit),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
