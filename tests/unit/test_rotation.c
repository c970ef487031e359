#include "certs/rotation.h"

#include <string.h>

#include "tests/unit/pki.h"
#include "tests/unit/unit.h"

enum {
    START = 2000000000,
    CA_LIFETIME_S = 9000,
    LEAF_LIFETIME_S = 900
};

/* What a cluster would store, and what a server has loaded from it. */
struct world {
    struct pki stored;
    struct text previous;
    struct text leaf_issuer;
    struct text bundle;
    struct text last_bundle;
    struct text served_issuer;
    struct text steps;
    const char *hosts;
    time_t now;
};

#define AUTO_WORLD AUTO(world_done)

static void world_done(struct world *world)
{
    pki_done(&world->stored);
    text_done(&world->previous);
    text_done(&world->leaf_issuer);
    text_done(&world->bundle);
    text_done(&world->last_bundle);
    text_done(&world->served_issuer);
    text_done(&world->steps);
}

static void set(struct text *text, const char *value)
{
    text_truncate(text, 0);
    text_append(text, text_or(value, ""));
}

static enum rotation_step step(struct world *world, bool settled)
{
    AUTO_JSON json_object *hosts = unit_doc_new(world->hosts);
    AUTO_JSON json_object *bundles = doc_array_new();
    struct pki *stored = &world->stored;
    struct rotation_policy policy = {hosts, CA_LIFETIME_S, LEAF_LIFETIME_S};
    struct rotation_state state = {stored->ca.certificate.data,
                                   stored->ca.key.data,
                                   world->previous.data,
                                   stored->leaf.certificate.data,
                                   stored->leaf.key.data,
                                   world->leaf_issuer.data,
                                   bundles,
                                   world->last_bundle.data,
                                   settled};
    struct error err;

    doc_append(bundles, doc_string_new(text_string(&world->bundle)));
    AUTO_PLAN struct rotation_plan plan = rotation_next(&policy, &state, world->now);
    if (plan.step == ROTATION_NEW_CA) {
        assert_true(issue_ca(world->now, CA_LIFETIME_S, &stored->ca, &err));
    }
    if (plan.step == ROTATION_NEW_CA || plan.step == ROTATION_RETAIN) {
        set(&world->previous, plan.trusted.data);
    } else if (plan.step == ROTATION_PUBLISH) {
        set(&world->bundle, plan.trusted.data);
    } else if (plan.step == ROTATION_REISSUE) {
        assert_true(issue_leaf(stored->ca.certificate.data, stored->ca.key.data, hosts, world->now,
                               LEAF_LIFETIME_S, &stored->leaf, &err));
        set(&world->leaf_issuer, stored->ca.certificate.data);
    } else if (plan.step == ROTATION_DROP) {
        set(&world->previous, "");
    } else {
        set(&world->last_bundle, plan.trusted.data);
    }
    return plan.step;
}

/* The steps up to rest. A server moves only in a wait, and every bundle must trust it till then. */
static const char *converge(struct world *world)
{
    static const char *const names[] = {"",         "wait ", "ca ",  "retain ",
                                        "publish ", "leaf ", "drop "};
    enum rotation_step last = ROTATION_DONE;

    set(&world->steps, "");
    do {
        last = step(world, last == ROTATION_WAIT);
        text_append(&world->steps, names[last]);
        assert_true(world->steps.size < 200);
        if (last == ROTATION_PUBLISH) {
            unit_assert_contains(world->bundle.data, text_string(&world->served_issuer));
        }
        if ((last == ROTATION_WAIT || last == ROTATION_DONE) && world->leaf_issuer.size > 0) {
            set(&world->served_issuer, world->leaf_issuer.data);
        }
    } while (last != ROTATION_DONE);
    assert_string_equal(world->bundle.data, world->leaf_issuer.data);
    return world->steps.data;
}

static struct world installed(void)
{
    struct world world = {.hosts = "[a.svc, '*.b', '::1', 127.0.0.1]", .now = START};

    assert_string_equal(converge(&world), "ca publish leaf ");
    return world;
}

#define FULL_ROTATION "ca publish wait leaf wait drop publish "

UNIT_TEST(each_is_renewed_at_two_thirds_of_its_life)
{
    AUTO_WORLD struct world world = installed();

    world.now = START + 599;
    assert_string_equal(converge(&world), "");
    world.now = START + 600;
    assert_string_equal(converge(&world), "leaf ");
    world.now = START + 5999;
    assert_string_equal(converge(&world), "leaf ");
    world.now = START + 6000;
    assert_string_equal(converge(&world), FULL_ROTATION);
}

UNIT_TEST(nothing_waits_once_all_has_expired)
{
    AUTO_WORLD struct world world = installed();

    world.now = START + CA_LIFETIME_S;
    set(&world.served_issuer, "");
    assert_string_equal(converge(&world), "ca publish leaf ");
}

UNIT_TEST(added_and_removed_hosts_bring_a_new_leaf)
{
    static const char *const lists[] = {"[a.svc, '*.b', '::1']", "[a.svc, x.b, '::1']",
                                        "[a.svc, x.b, '::1', c]"};
    AUTO_WORLD struct world world = installed();

    for (size_t i = 0; i < ARRAY_LEN(lists); i++) {
        world.hosts = lists[i];
        assert_string_equal(converge(&world), "leaf ");
    }
    world.hosts = "[c, '0::1', X.b, a.svc]";
    assert_string_equal(converge(&world), "");
}

static void damage(struct world *world, unsigned what)
{
    if ((what & 1) != 0) {
        issued_done(&world->stored.ca);
        set(&world->previous, "");
    }
    if ((what & 2) != 0) {
        issued_done(&world->stored.leaf);
        set(&world->leaf_issuer, "");
    }
    if ((what & 4) != 0) {
        set(&world->bundle, "");
    }
}

UNIT_TEST(each_loss_takes_the_shortest_safe_way_back)
{
    static const char *const wanted[] = {"",         FULL_ROTATION, "leaf ",         FULL_ROTATION,
                                         "publish ", FULL_ROTATION, "publish leaf ", FULL_ROTATION};

    for (unsigned what = 0; what < ARRAY_LEN(wanted); what++) {
        AUTO_WORLD struct world world = installed();

        damage(&world, what);
        assert_string_equal(converge(&world), wanted[what]);
    }
}

UNIT_TEST(no_loss_at_any_step_of_a_rotation_cuts_a_server_off)
{
    for (unsigned what = 0; what < 8; what++) {
        for (int steps = 1; steps <= 3; steps++) {
            AUTO_WORLD struct world world = installed();

            damage(&world, 1);
            for (int i = 0; i < steps; i++) {
                step(&world, true);
            }
            damage(&world, what);
            converge(&world);
        }
    }
}

UNIT_TEST(a_key_that_does_not_fit_is_damage)
{
    AUTO_WORLD struct world world = installed();

    set(&world.stored.leaf.key, world.stored.ca.key.data);
    assert_string_equal(converge(&world), "leaf ");
    set(&world.stored.ca.key, "garbage");
    assert_string_equal(converge(&world), FULL_ROTATION);
    set(&world.previous, "garbage");
    assert_string_equal(converge(&world), "retain wait drop ");
}

UNIT_TEST(a_ca_restored_from_elsewhere_is_rotated_to)
{
    AUTO_WORLD struct world world = installed();
    struct error err;

    assert_true(issue_ca(START, CA_LIFETIME_S, &world.stored.ca, &err));
    assert_string_equal(converge(&world), "retain publish wait leaf wait drop publish ");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_is_renewed_at_two_thirds_of_its_life),
        cmocka_unit_test(nothing_waits_once_all_has_expired),
        cmocka_unit_test(added_and_removed_hosts_bring_a_new_leaf),
        cmocka_unit_test(each_loss_takes_the_shortest_safe_way_back),
        cmocka_unit_test(no_loss_at_any_step_of_a_rotation_cuts_a_server_off),
        cmocka_unit_test(a_key_that_does_not_fit_is_damage),
        cmocka_unit_test(a_ca_restored_from_elsewhere_is_rotated_to),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
