#include "tests/unit/unit.h"

#include "store/lookup.h"

/* An owner whose spec is another at each read. */
static enum lookup_status get_changing(void *context, const struct object_query *query,
                                       json_object **out, struct error *why)
{
    int *reads = context;

    ++*reads;
    if (text_equal(query->key.name, "slow")) {
        error_write(why, "timed out");
        return LOOKUP_UNKNOWN;
    }
    if (text_equal(query->key.name, "gone")) {
        return LOOKUP_ABSENT;
    }
    *out = doc_object_new();
    doc_set_int(*out, "spec", *reads);
    return LOOKUP_FOUND;
}

UNIT_TEST(a_lookup_gives_every_asker_the_first_answer)
{
    int reads = 0;
    AUTO_LOOKUP struct lookup lookup = {&(struct lookup_source){.get = get_changing},
                                        .context = &reads};

    for (int round = 0; round < 2; round++) {
        AUTO_JSON json_object *owner = NULL;
        json_object *none = NULL;
        struct error why = {""};

        assert_int_equal(
            lookup_get(&lookup, &(struct object_query){.key.name = "main"}, &owner, &why),
            LOOKUP_FOUND);
        assert_int_equal(doc_int_at(owner, "spec"), 1);
        assert_int_equal(
            lookup_get(&lookup, &(struct object_query){.key.name = "gone"}, &none, &why),
            LOOKUP_ABSENT);
        assert_int_equal(
            lookup_get(&lookup, &(struct object_query){.key.name = "slow"}, &none, &why),
            LOOKUP_UNKNOWN);
        assert_string_equal(why.message, "timed out");
    }
    assert_int_equal(reads, 3);
}

UNIT_TEST(an_answer_that_may_be_old_does_not_stand_in_for_a_current_one)
{
    int reads = 0;
    AUTO_LOOKUP struct lookup lookup = {&(struct lookup_source){.get = get_changing},
                                        .context = &reads};
    const enum lookup_age ages[] = {AGE_RECENT, AGE_AT_HAND, AGE_CURRENT, AGE_RECENT};

    for (size_t i = 0; i < ARRAY_LEN(ages); i++) {
        AUTO_JSON json_object *namespace = NULL;

        lookup_namespace(&lookup, "main", ages[i], &namespace);
        assert_int_equal(doc_int_at(namespace, "spec"), i < 2 ? 1 : 2);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_lookup_gives_every_asker_the_first_answer),
        cmocka_unit_test(an_answer_that_may_be_old_does_not_stand_in_for_a_current_one),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
