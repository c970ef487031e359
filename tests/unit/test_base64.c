#include "base/base64.h"

#include "tests/unit/unit.h"

UNIT_TEST(every_length_makes_the_round_trip)
{
    AUTO_TEXT struct text plain = {0};
    AUTO_TEXT struct text decoded = {0};

    for (int i = 0; i < 200; i++, text_append(&plain, "\xfb")) {
        AUTO_JSON json_object *encoded = base64_string_new(plain.data);

        assert_int_equal(json_object_get_string_len(encoded), (i + 2) / 3 * 4);
        assert_true(base64_decode(doc_string(encoded), &decoded));
        assert_string_equal(decoded.data, text_string(&plain));
    }
}

UNIT_TEST(line_breaks_pass_and_other_text_does_not)
{
    AUTO_TEXT struct text decoded = {0};

    assert_true(base64_decode("YW\nJj\n", &decoded));
    assert_string_equal(decoded.data, "abc");
    assert_false(base64_decode("-----BEGIN CERTIFICATE-----", &decoded));
    assert_false(base64_decode("Y!Jj", &decoded));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_length_makes_the_round_trip),
        cmocka_unit_test(line_breaks_pass_and_other_text_does_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
