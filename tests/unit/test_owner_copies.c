#include "tests/unit/unit.h"

#include "kube/owner_copies.h"

static char *text_of_size(size_t size)
{
    return text_format("%*s", (int)size, "");
}

static void fill(struct owner_copies *copies, const char *prefix, bool is_wanted)
{
    AUTO_FREE char *text = text_of_size(10 * KIB);

    for (size_t i = 0; i < 2 * OWNER_COPIES_LIMIT / (10 * KIB); i++) {
        AUTO_FREE char *key = text_format("%s%zu", prefix, i);

        owner_copies_put(copies, key, text, is_wanted);
        assert_true(copies->bytes <= OWNER_COPIES_LIMIT);
    }
}

UNIT_TEST(only_a_wanted_copy_displaces_others_and_the_unused_go_first)
{
    AUTO(owner_copies_done) struct owner_copies copies;
    AUTO_FREE char *large = text_of_size(100 * KIB);

    owner_copies_init(&copies);
    owner_copies_put(&copies, "used", "1", false);
    assert_string_equal(owner_copies_get(&copies, "used"), "1");
    fill(&copies, "listed/", false);
    owner_copies_put(&copies, "unwanted", large, false);
    assert_null(owner_copies_get(&copies, "unwanted"));
    owner_copies_put(&copies, "wanted", large, true);
    assert_non_null(owner_copies_get(&copies, "wanted"));
    owner_copies_put(&copies, "used", large, false);
    assert_string_equal(owner_copies_get(&copies, "used"), large);

    fill(&copies, "read/", true);
    assert_null(owner_copies_get(&copies, "used"));
    owner_copies_remove_prefixed(&copies, "read/");
    assert_int_equal(copies.bytes, 0);
}

UNIT_TEST(an_owner_that_outgrows_the_limit_leaves_no_old_copy)
{
    AUTO(owner_copies_done) struct owner_copies copies;
    AUTO_FREE char *huge = text_of_size(OWNER_COPY_LIMIT);

    owner_copies_init(&copies);
    owner_copies_put(&copies, "owner", "small", true);
    owner_copies_put(&copies, "owner", huge, true);
    assert_null(owner_copies_get(&copies, "owner"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(only_a_wanted_copy_displaces_others_and_the_unused_go_first),
        cmocka_unit_test(an_owner_that_outgrows_the_limit_leaves_no_old_copy),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
