#include "tests/unit/unit.h"

#include "model/lookup.h"

/* An owner whose spec is another at each read. */
static enum lookup_status get_changing(void *context, const struct lookup_key *key,
                                       json_object **out, struct error *why)
{
    int *reads = context;

    ++*reads;
    if (text_equal(key->name, "slow")) {
        error_write(why, "timed out");
        return LOOKUP_UNKNOWN;
    }
    if (text_equal(key->name, "gone")) {
        return LOOKUP_ABSENT;
    }
    *out = doc_object_new();
    doc_set_int(*out, "spec", *reads);
    return LOOKUP_FOUND;
}

UNIT_TEST(a_memo_gives_every_asker_the_first_answer)
{
    int reads = 0;
    AUTO(lookup_memo_done) struct lookup_memo memo = {.source = {get_changing, &reads}};

    for (int round = 0; round < 2; round++) {
        AUTO_JSON json_object *owner = NULL;
        json_object *none = NULL;
        struct error why = {""};

        assert_int_equal(lookup_memo_get(&memo, &(struct lookup_key){.name = "main"}, &owner, &why),
                         LOOKUP_FOUND);
        assert_int_equal(doc_int_at(owner, "spec"), 1);
        assert_int_equal(lookup_memo_get(&memo, &(struct lookup_key){.name = "gone"}, &none, &why),
                         LOOKUP_ABSENT);
        assert_int_equal(lookup_memo_get(&memo, &(struct lookup_key){.name = "slow"}, &none, &why),
                         LOOKUP_UNKNOWN);
        assert_string_equal(why.message, "timed out");
    }
    assert_int_equal(reads, 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_memo_gives_every_asker_the_first_answer),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
