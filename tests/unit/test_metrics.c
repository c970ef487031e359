#include "tests/unit/unit.h"

#include "base/metrics.h"

UNIT_TEST(a_histogram_is_cumulative)
{
    struct histogram histogram = {0};
    AUTO_TEXT struct text out = {0};

    metrics_observe(&histogram, 100);
    metrics_observe(&histogram, 101);
    metrics_observe(&histogram, 9000000);
    metrics_histogram((struct metric){&out, "h"}, LABELS("a", "b"), &histogram);
    unit_assert_contains(out.data,
                         "h_bucket{a=\"b\",le=\"0.0001\"} 1\nh_bucket{a=\"b\",le=\"0.00025\"} 2\n");
    unit_assert_contains(out.data, "le=\"+Inf\"} 3\nh_sum{a=\"b\"} 9.000201\nh_count{a=\"b\"} 3\n");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_histogram_is_cumulative),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
