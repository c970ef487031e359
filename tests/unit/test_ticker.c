#include "base/ticker.h"

#include "tests/unit/unit.h"

static void count(void *calls)
{
    (*(int *)calls)++;
}

UNIT_TEST(the_first_call_comes_at_once_and_stopping_ends_the_pause)
{
    int calls = 0;

    ticker_free(ticker_start(count, &calls, 3600 * 1000));
    assert_int_equal(calls, 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_first_call_comes_at_once_and_stopping_ends_the_pause),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
