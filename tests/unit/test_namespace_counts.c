#include "controller/namespace_counts.h"

#include "tests/unit/unit.h"

#define SERIES(namespace, result)                                                                  \
    "holdfast_findings_by_namespace{resource_namespace=\"" namespace "\","                         \
                                                                     "rule=\"toleration\",result=" \
                                                                     "\"" result "\"} "

static const struct finding_counts none;

static char *metrics_new(struct namespace_counts *counts)
{
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    struct text text = {0};

    namespace_counts_write(counts, config, &text);
    return text_steal(&text);
}

UNIT_TEST(a_namespace_has_series_only_while_it_has_findings)
{
    AUTO(namespace_counts_done) struct namespace_counts counts;
    struct finding_counts two = {.violations = {{1, 0, 1}}};

    namespace_counts_init(&counts);
    namespace_counts_replace(&counts, "a", &none, &two);
    namespace_counts_replace(&counts, "a", &none, &two);
    namespace_counts_replace(&counts, "b", &none, &two);
    namespace_counts_replace(&counts, "b", &two, &none);
    namespace_counts_replace(&counts, NULL, &none, &(struct finding_counts){.unknowns = {1}});
    AUTO_FREE char *metrics = metrics_new(&counts);
    assert_true(text_ends_with(
        metrics, "gauge\n" SERIES("a", "violation") "4\n" SERIES("_cluster", "unknown") "1\n"));
}

UNIT_TEST(the_namespaces_with_the_fewest_findings_share_a_series)
{
    AUTO(namespace_counts_done) struct namespace_counts counts;

    namespace_counts_init(&counts);
    for (unsigned i = 1; i <= MOST_NAMED_NAMESPACES + 3; i++) {
        AUTO_FREE char *name = text_format("n%u", i);

        namespace_counts_replace(&counts, name, &none,
                                 &(struct finding_counts){.violations = {{i}}});
    }
    AUTO_FREE char *metrics = metrics_new(&counts);
    assert_true(text_ends_with(
        metrics, SERIES("n4", "violation") "4\n" SERIES("_other", "violation") "6\n"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_namespace_has_series_only_while_it_has_findings),
        cmocka_unit_test(the_namespaces_with_the_fewest_findings_share_a_series),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
