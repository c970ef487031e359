#include "store/multimap.h"

#include "tests/unit/unit.h"

UNIT_TEST(each_term_has_the_keys_that_were_added_and_not_removed)
{
    static const char *const terms[] = {"x", "y"};
    static const char *const keys[] = {"a", "b", "c"};
    AUTO(multimap_done) struct multimap map = {0};
    unsigned plain[ARRAY_LEN(terms)] = {0};

    for (size_t step = 0; step < 500; step++) {
        size_t term = unit_random_below(ARRAY_LEN(terms));
        size_t key = unit_random_below(ARRAY_LEN(keys));
        unsigned found = 0;

        ((plain[term] >> key & 1) != 0 ? multimap_remove : multimap_add)(&map, terms[term],
                                                                         keys[key]);
        plain[term] ^= 1U << key;
        for (size_t i = 0; multimap_key(&map, terms[term], i) != NULL; i++) {
            found += 1U << (multimap_key(&map, terms[term], i)[0] - 'a');
        }
        assert_int_equal(found, plain[term]);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(each_term_has_the_keys_that_were_added_and_not_removed),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
