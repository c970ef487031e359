#include "tests/unit/unit.h"

#include <stdlib.h>

#include "controller/queue.h"

static void expect_pop(struct queue *queue, int64_t now_ms, const char *wanted)
{
    AUTO_FREE char *key = queue_pop(queue, now_ms);

    assert_string_equal(text_or(key, "nothing"), wanted);
}

UNIT_TEST(a_key_that_keeps_changing_cannot_get_ahead_of_another)
{
    AUTO(queue_done) struct queue queue = {0};

    queue_add(&queue, "busy", 1);
    queue_add(&queue, "quiet", 1);
    queue_add(&queue, "busy", 2);
    expect_pop(&queue, 2, "busy");
    queue_add(&queue, "busy", 2);
    expect_pop(&queue, 2, "quiet");
    expect_pop(&queue, 2, "busy");
    expect_pop(&queue, 2, "nothing");
}

UNIT_TEST(a_change_cuts_a_wait_short_and_never_is_not_queued)
{
    AUTO(queue_done) struct queue queue = {0};

    queue_add(&queue, "never", INT64_MAX);
    queue_add(&queue, "a", 100);
    queue_add(&queue, "b", 50);
    expect_pop(&queue, 49, "nothing");
    queue_add(&queue, "a", 10);
    expect_pop(&queue, 49, "a");
    assert_int_equal(queue_next_ms(&queue), 50);
    assert_int_equal(table_count(&queue.items), 1);
}

UNIT_TEST(many_keys_come_out_once_each_in_the_order_of_their_times)
{
    AUTO(queue_done) struct queue queue = {0};
    int64_t earliest[97];
    int64_t last_ms = 0;

    for (size_t i = 0; i < 1000; i++) {
        AUTO_FREE char *key = text_format("%zu", i % 97);
        int64_t at_ms = (int64_t)(i * 7919 % 1009);

        earliest[i % 97] = i < 97 || at_ms < earliest[i % 97] ? at_ms : earliest[i % 97];
        queue_add(&queue, key, at_ms);
    }
    for (size_t i = 0; i < 97; i++) {
        int64_t at_ms = queue_next_ms(&queue);
        AUTO_FREE char *key = queue_pop(&queue, at_ms);

        assert_true(at_ms >= last_ms);
        assert_int_equal(at_ms, earliest[strtoul(key, NULL, 10)]);
        last_ms = at_ms;
    }
    assert_int_equal(queue_next_ms(&queue), INT64_MAX);
}

UNIT_TEST(pauses_double_up_to_a_limit)
{
    struct backoff backoff = {0};

    assert_int_equal(backoff_fail(&backoff, 100, 2), 102);
    assert_int_equal(backoff_fail(&backoff, 100, 2), 104);
    for (int i = 0; i < 100; i++) {
        backoff_fail(&backoff, 100, 2);
    }
    assert_int_equal(backoff.until_ms, 612);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_key_that_keeps_changing_cannot_get_ahead_of_another),
        cmocka_unit_test(a_change_cuts_a_wait_short_and_never_is_not_queued),
        cmocka_unit_test(many_keys_come_out_once_each_in_the_order_of_their_times),
        cmocka_unit_test(pauses_double_up_to_a_limit),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
