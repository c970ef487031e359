#include "tests/unit/unit.h"

#include <unistd.h>

#include "controller/repair/write.h"
#include "tests/unit/scratch.h"
#include "tests/unit/scripted_api.h"

#define RESOURCES(name, kind) \
    ANSWER(200,               \
           "{\"resources\":[{\"name\":\"" name "\",\"kind\":\"" kind "\",\"namespaced\":true}]}")
#define OWNER(pool)                                              \
    ANSWER(200, "{\"items\":[{\"metadata\":{\"name\":\"main\"}," \
                "\"spec\":{\"nodeSelector\":{\"pool\":\"" pool "\"}}}]}")
#define DAEMON_SET                                                                              \
    "{\"apiVersion\":\"apps/"                                                                   \
    "v1\",\"kind\":\"DaemonSet\",\"metadata\":{\"name\":\"agent\",\"resourceVersion\":\"1\","   \
    "\"ownerReferences\":[{\"apiVersion\":\"a.io/v1\",\"kind\":\"Agent\",\"name\":\"main\"}]}," \
    "\"spec\":{\"template\":{\"spec\":{\"nodeSelector\":{\"pool\":\"a\"}}}}}"

/* A real API server cannot be made to change an owner between two reads of one repair. */
UNIT_TEST(a_repair_is_built_from_the_read_of_the_owner_that_it_was_checked_against)
{
    AUTO_API struct scripted_api *api = scripted_api_new(SCRIPT(
        RESOURCES("daemonsets", "DaemonSet"), ANSWER(200, DAEMON_SET), RESOURCES("agents", "Agent"),
        OWNER("b"), OWNER("later"), OWNER("later"), OWNER("later"), OWNER("later")));
    AUTO(config_cleanup)
    struct config *config =
        unit_config_new("{rules: {placement: {repair: true, gracePeriod: 0s}}, operators: [{name: "
                        "a, owner: {kind: Agent}, nodeSelector: /spec/nodeSelector}]}");
    AUTO(cache_cleanup)
    struct cache *cache = cache_new(scripted_api_client(api), (struct store_options){0});
    size_t rule = config_find_rule(config, "placement");
    AUTO_JSON json_object *pools = unit_doc_new("[a, b]");
    AUTO_FINDINGS struct findings announced = {0};
    struct object_status status = {0};
    struct inspection inspection = {
        .context = &(struct controller_context){.config = config,
                                                .client = scripted_api_client(api),
                                                .cache = cache},
        .parts = {.group = "apps",
                  .version = "v1",
                  .kind = "DaemonSet",
                  .namespace = "scan",
                  .name = "agent"},
        .record.memory = doc_object_new(),
        .status = &status,
        .decision.write = RULE_BIT(rule),
    };
    AUTO(repair_write_done) struct repair_write write = {0};
    struct error err;

    finding_set_values(findings_add(&announced, &(struct subject){.rule = rule}, FINDING_VIOLATION,
                                    "/spec/template/spec/nodeSelector/pool", "stale"),
                       doc_item(pools, 0), doc_item(pools, 1));
    status.digests[rule] = findings_digest(&announced, rule);
    assert_int_equal(repair_write_prepare(&inspection, &write, &err), KUBE_OK);
    unit_assert_doc(doc_item(write.patch, 0), "{op: add, path: "
                                              "/spec/template/spec/nodeSelector/pool, value: b}");
    record_done(&inspection.record);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_repair_is_built_from_the_read_of_the_owner_that_it_was_checked_against),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
