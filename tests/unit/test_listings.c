#include "audit/cluster/listings.h"

#include "policy/pods.h"
#include "tests/unit/scratch.h"
#include "tests/unit/scripted_api.h"
#include "tests/unit/unit.h"

#define MICE \
    ANSWER(200, "{\"resources\":[{\"name\":\"mice\",\"kind\":\"Mouse\",\"namespaced\":true}]}")

static enum lookup_status find(struct listings *listings, const char *namespace)
{
    struct object_key key = {.group = "zoo.dev",
                             .version = "v1",
                             .kind = "Mouse",
                             .namespace = namespace,
                             .name = "jerry"};
    AUTO_JSON json_object *found = NULL;
    struct error why;

    return listings_source.get(listings, &(struct object_query){.key = key}, &found, &why);
}

UNIT_TEST(the_list_of_one_namespace_says_nothing_of_another)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(MICE, ANSWER(200, "{\"items\":[]}"), ANSWER(200, "{\"spec\":1}")));
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    AUTO(listings_done)
    struct listings listings = {config, scripted_api_client(api), "here", .timeout_ms = 20000};
    listings_init(&listings);

    assert_int_equal(find(&listings, "here"), LOOKUP_ABSENT);
    assert_int_equal(find(&listings, "there"), LOOKUP_FOUND);
    assert_true(text_ends_with(scripted_api_requests(api), "/namespaces/there/mice/jerry\n"));
}

#define POD(name, parent, labels, phase)                                              \
    "{\"metadata\":{\"name\":\"" name "\",\"namespace\":\"here\",\"labels\":{" labels \
    "},\"ownerReferences\":[{\"name\":\"" parent                                      \
    "\",\"controller\":true}]},\"status\":{\"phase\":\"" phase "\"}}"
#define OF_WEB "\"app\":\"web\",\"pod-template-hash\":\"5d\""
#define SELECTED                                                                                \
    POD("web-5d-a", "web-5d", OF_WEB, "Running")                                                \
    "," POD("web-5d-b", "web-5d", OF_WEB, "Failed") "," POD("canary-5d-a", "canary-5d", OF_WEB, \
                                                            "Running")
#define PODS(list) ANSWER(200, "{\"items\":[" list "]}")

UNIT_TEST(a_namespace_whose_pods_are_often_asked_for_is_listed_once_with_the_same_answers)
{
    struct scripted_answer script[MOST_SINGLE_POD_LISTS + 3] = {
        ANSWER(200, "{\"resources\":[{\"name\":\"pods\",\"kind\":\"Pod\",\"namespaced\":true}]}"),
        [MOST_SINGLE_POD_LISTS + 1] =
            PODS(SELECTED "," POD("web-0", "web", "\"app\":\"store\"", "Running"))};

    for (size_t i = 1; i <= MOST_SINGLE_POD_LISTS; i++) {
        script[i] = (struct scripted_answer)PODS(SELECTED);
    }
    AUTO_API struct scripted_api *api = scripted_api_new(script);
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    AUTO(listings_done)
    struct listings listings = {config, scripted_api_client(api), .timeout_ms = 20000};
    listings_init(&listings);
    struct lookup lookup = {&listings_source, .context = &listings};
    AUTO_JSON json_object *web =
        unit_doc_new("{metadata: {name: web}, spec: {selector: {matchLabels: {app: web}}}}");
    struct error why;

    for (size_t i = 0; i < MOST_SINGLE_POD_LISTS + 3; i++) {
        AUTO_JSON json_object *pods = NULL;

        assert_int_equal(pods_lookup(&lookup, web, "here", AGE_RECENT, &pods, &why), LOOKUP_FOUND);
        assert_int_equal(doc_count(pods), 1);
        assert_string_equal(object_name(doc_item(pods, 0)), "web-5d-a");
    }
    const char *requests = scripted_api_requests(api);
    unit_assert_contains(requests, "labelSelector=app%3Dweb&resourceVersion=0\n");
    assert_true(text_ends_with(requests, "/namespaces/here/pods?limit=500\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_list_of_one_namespace_says_nothing_of_another),
        cmocka_unit_test(
            a_namespace_whose_pods_are_often_asked_for_is_listed_once_with_the_same_answers),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
