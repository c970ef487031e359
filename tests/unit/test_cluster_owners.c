#include "audit/cluster/owners.h"

#include "tests/unit/scratch.h"
#include "tests/unit/scripted_api.h"
#include "tests/unit/unit.h"

#define MICE \
    ANSWER(200, "{\"resources\":[{\"name\":\"mice\",\"kind\":\"Mouse\",\"namespaced\":true}]}")

static enum lookup_status find(struct cluster_owners *owners, const char *namespace)
{
    struct lookup_key key = {.group = "zoo.dev",
                             .version = "v1",
                             .kind = "Mouse",
                             .namespace = namespace,
                             .name = "jerry"};
    AUTO_JSON json_object *found = NULL;
    struct error why;

    return cluster_owners_get(owners, &key, &found, &why);
}

UNIT_TEST(the_list_of_one_namespace_says_nothing_of_another)
{
    AUTO_API struct scripted_api *api =
        scripted_api_new(SCRIPT(MICE, ANSWER(200, "{\"items\":[]}"), ANSWER(200, "{\"spec\":1}")));
    AUTO(cluster_owners_done)
    struct cluster_owners owners =
        cluster_owners_empty(scripted_api_client(api), "here", 20000, NULL);

    assert_int_equal(find(&owners, "here"), LOOKUP_ABSENT);
    assert_int_equal(find(&owners, "there"), LOOKUP_FOUND);
    assert_true(text_ends_with(scripted_api_requests(api), "/namespaces/there/mice/jerry\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_list_of_one_namespace_says_nothing_of_another),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
