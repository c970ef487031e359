#include "base/phrasebook.h"

#include <stdlib.h>

#include "tests/unit/unit.h"

/* Stock phrases, runs of one byte, any bytes, and repeats of its own earlier parts. */
static char *text_new(size_t size)
{
    static const char *const phrases[] = {"{\"apiVersion\":\"apps/v1\",",
                                          "\"metadata\":{\"name\":\"", "ab"};
    struct text text = {0};

    while (text.size < size) {
        size_t sort = unit_random_below(4);
        size_t from = unit_random_below(text.size + 1);
        char byte = (char)(1 + unit_random_below(255));

        text_append(&text, sort == 0 ? phrases[unit_random_below(ARRAY_LEN(phrases))] : "");
        for (size_t i = sort == 0 ? 0 : unit_random_below(unit_random_below(8) == 0 ? 700 : 20);
             i > 0; i--) {
            if (sort == 2) {
                byte = (char)(1 + unit_random_below(255));
            } else if (sort == 3 && from < text.size) {
                byte = text.data[from++];
            }
            text_append_bytes(&text, &byte, 1);
        }
    }
    return text_steal(&text);
}

UNIT_TEST(every_text_comes_back_whatever_the_book_has_learned_since)
{
    AUTO(table_done) struct table books = {.free_value = phrasebook_free};
    struct phrasebook *book = phrasebook_named(&books, "any");
    char *texts[400];
    struct abridged *kept[ARRAY_LEN(texts)];

    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        texts[i] = text_new(i % 100 == 50 ? 80000 : i % 3 == 0 ? i / 30 : unit_random_below(1000));
        kept[i] = phrasebook_abridge(i % 7 == 6 ? NULL : book, texts[i]);
    }
    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        AUTO_FREE char *text = abridged_text_new(kept[i]);

        assert_string_equal(text, texts[i]);
        free(texts[i]);
        free(kept[i]);
    }
    assert_null(abridged_text_new(phrasebook_abridge(book, NULL)));
}

UNIT_TEST(a_text_like_an_earlier_one_takes_a_fraction_of_its_size)
{
    AUTO(table_done) struct table books = {.free_value = phrasebook_free};
    struct phrasebook *book = phrasebook_named(&books, "any");
    AUTO_FREE char *text = text_new(1000);
    AUTO_FREE struct abridged *first = phrasebook_abridge(book, text);

    text[500] = text[500] == 'x' ? 'y' : 'x';
    AUTO_FREE struct abridged *second = phrasebook_abridge(book, text);
    assert_in_range(abridged_size(second), 1, abridged_size(first) / 3);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_text_comes_back_whatever_the_book_has_learned_since),
        cmocka_unit_test(a_text_like_an_earlier_one_takes_a_fraction_of_its_size),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
