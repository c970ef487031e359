#include "controller/metrics.h"

#include "tests/unit/unit.h"

#define SERIES(namespace, result)                                                                  \
    "holdfast_findings_by_namespace{resource_namespace=\"" namespace "\","                         \
                                                                     "rule=\"toleration\",result=" \
                                                                     "\"" result "\"} "

static const struct counts none;

static char *metrics_new(struct controller_metrics *counts)
{
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    struct text text = {0};

    controller_metrics_write(counts, config, (struct cache_health){0}, &text);
    table_done(&counts->by_namespace);
    return text_steal(&text);
}

UNIT_TEST(a_namespace_has_series_only_while_it_has_findings)
{
    struct controller_metrics counts = CONTROLLER_METRICS_INIT;
    struct counts two = {.violations = {{1, 0, 1}}};

    controller_metrics_replace(&counts, "a", &none, &two);
    controller_metrics_replace(&counts, "a", &none, &two);
    controller_metrics_replace(&counts, "b", &none, &two);
    controller_metrics_replace(&counts, "b", &two, &none);
    controller_metrics_replace(&counts, NULL, &none, &(struct counts){.unknowns = {1}});
    AUTO_FREE char *metrics = metrics_new(&counts);
    unit_assert_contains(
        metrics, "gauge\n" SERIES("a", "violation") "4\n" SERIES("_cluster", "unknown") "1\n"
                                                                                        "# HELP");
}

UNIT_TEST(the_namespaces_with_the_fewest_findings_share_a_series)
{
    struct controller_metrics counts = CONTROLLER_METRICS_INIT;

    for (unsigned i = 1; i <= MOST_NAMED_NAMESPACES + 3; i++) {
        AUTO_FREE char *name = text_format("n%u", i);

        controller_metrics_replace(&counts, name, &none, &(struct counts){.violations = {{i}}});
    }
    AUTO_FREE char *metrics = metrics_new(&counts);
    unit_assert_contains(metrics,
                         SERIES("n4", "violation") "4\n" SERIES("_other", "violation") "6\n"
                                                                                       "# HELP");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_namespace_has_series_only_while_it_has_findings),
        cmocka_unit_test(the_namespaces_with_the_fewest_findings_share_a_series),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
