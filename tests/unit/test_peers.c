#include "tests/unit/unit.h"

#include "http/peers.h"

static const struct peer_limits limits = {
    .connections = 3, .buffered_bytes = 100, .request_ms = 10, .idle_ms = 5000};

static void add_three(struct peers *peers, struct peer peer[3], enum peer_phase second)
{
    peers_init(peers, &limits);
    for (int i = 0; i < 3; i++) {
        peer[i] = (struct peer){.socket = -1};
        peers_add(peers, &peer[i], i);
    }
    peers_move(&peer[0], PEER_WAITING, 0);
    peers_move(&peer[1], second, 1);
}

UNIT_TEST(a_stalled_connection_gives_way_before_a_pooled_one)
{
    struct peers peers;
    struct peer peer[3];
    struct peer newcomer = {.socket = -1};

    add_three(&peers, peer, PEER_IDLE);
    peers_add(&peers, &newcomer, 2000);
    assert_int_equal(peer[0].phase, PEER_WAITING);
    assert_int_equal(peer[1].phase, PEER_IDLE);
    assert_int_equal(peer[2].phase, PEER_CLOSING);
    assert_int_equal(peers.count, 3);
}

UNIT_TEST(the_largest_body_gives_way)
{
    struct peers peers;
    struct peer peer[3];

    add_three(&peers, peer, PEER_READING);
    peers_move(&peer[2], PEER_READING, 2);
    assert_true(peers_charge(&peers, &peer[1], 95));
    assert_false(peers_charge(&peers, &peer[1], 10));
    assert_true(peers_charge(&peers, &peer[2], 10));
    assert_true(peer[1].shed);
    assert_int_equal(peers.buffered_bytes, 10);
}

UNIT_TEST(only_the_client_s_own_delay_counts)
{
    struct peers peers;
    struct peer peer[3];

    add_three(&peers, peer, PEER_IDLE);
    peers_expire(&peers, 100);
    assert_int_equal(peer[1].phase, PEER_IDLE);
    assert_int_equal(peer[2].phase, PEER_CLOSING);
    peers_expire(&peers, 6000);
    assert_int_equal(peer[0].phase, PEER_WAITING);
    assert_int_equal(peer[1].phase, PEER_CLOSING);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_stalled_connection_gives_way_before_a_pooled_one),
        cmocka_unit_test(the_largest_body_gives_way),
        cmocka_unit_test(only_the_client_s_own_delay_counts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
