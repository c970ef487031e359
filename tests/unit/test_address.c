#include "tests/unit/unit.h"

#include <unistd.h>

#include "http/address.h"

UNIT_TEST(port_0_picks_a_free_one_which_is_then_taken)
{
    AUTO_TEXT struct text bound = {0};
    AUTO_TEXT struct text unused = {0};
    int listener = -1;
    int second = -1;
    struct error err;

    assert_true(address_listen("127.0.0.1:0", &listener, &bound, &err));
    assert_true(text_starts_with(bound.data, "127.0.0.1:"));
    assert_false(address_listen(bound.data, &second, &unused, &err));
    unit_assert_contains(err.message, bound.data);
    unit_assert_contains(err.message, "Address already in use");
    close(listener);
}

UNIT_TEST(an_address_needs_a_port_in_range)
{
    static const char *const addresses[] = {"",       "8443",         "127.0.0.1:", "[::1]",
                                            ":65536", "127.0.0.1:-1", ":https"};

    for (size_t i = 0; i < ARRAY_LEN(addresses); i++) {
        AUTO_TEXT struct text bound = {0};
        int listener = -1;
        struct error err;

        assert_false(address_listen(addresses[i], &listener, &bound, &err));
        unit_assert_contains(err.message, "is not an address such as");
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(port_0_picks_a_free_one_which_is_then_taken),
        cmocka_unit_test(an_address_needs_a_port_in_range),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
