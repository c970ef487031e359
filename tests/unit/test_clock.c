#include "tests/unit/unit.h"

#include "base/clock.h"

UNIT_TEST(dates_round_trip_and_take_zones)
{
    time_t date = 0;

    assert_true(clock_parse("2026-03-01T12:00:00.25+02:00", &date));
    assert_string_equal(clock_format(date).text, "2026-03-01T10:00:00Z");
    assert_false(clock_parse("2026-03-01", &date));
    assert_false(clock_parse(NULL, &date));
}

UNIT_TEST(durations_need_units_and_have_a_limit)
{
    const char *const bad[] = {"", "10", "s", "-1s", "1.5s", "1 s", "99999999999999999999d"};
    struct error err;
    int64_t ms = 0;

    assert_true(clock_parse_duration("1d1h30m2s5ms", &ms, &err));
    assert_int_equal(ms, 91802005);
    for (size_t i = 0; i < ARRAY_LEN(bad); i++) {
        assert_false(clock_parse_duration(bad[i], &ms, &err));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(dates_round_trip_and_take_zones),
        cmocka_unit_test(durations_need_units_and_have_a_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
