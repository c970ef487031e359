#include "tests/unit/unit.h"

#include "base/digest.h"

/* Clusters store these, so another algorithm would make every input look changed. */
UNIT_TEST(digests_are_the_start_of_sha_256)
{
    assert_string_equal(digest_of("abc").hex, "ba7816bf8f01cfea414140de5dae2223");
    assert_int_equal(digest_number("abc"), 0xba7816bf8f01cfeaU);
}

UNIT_TEST(a_keyed_digest_is_the_start_of_the_hmac)
{
    assert_string_equal(digest_keyed("Jefe", "what do ya want for nothing?").hex,
                        "5bdcc146bf60754e6a042426089575c7");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(digests_are_the_start_of_sha_256),
        cmocka_unit_test(a_keyed_digest_is_the_start_of_the_hmac),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
