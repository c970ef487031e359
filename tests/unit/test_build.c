#include "tests/unit/unit.h"

#include <string.h>

#include "base/json/skim.h"

UNIT_TEST(it_builds_what_json_c_parses)
{
    AUTO_FREE char *long_key = text_format("{\"%0200d\": 1}", 7);
    const char *const texts[] = {
        " { \"a\" : [ 1 , -2, 3.5e2 , true,false , null ] ,\n\t\"b\":{},\"c\":[[],[{}]]} ",
        "{\"a\\\"\\\\\":\"\\\\\",\"\":\"\",\"\\u00e9\":\"\\ud83d\\ude00 \\u0000 ,]}\"}",
        "{\"a\":1,\"a\":2}",
        "[9223372036854775808,0,-0,1E400]",
        "7",
        "null",
        long_key,
    };

    for (size_t i = 0; i < ARRAY_LEN(texts); i++) {
        AUTO_JSON json_object *built = skim_tree_new(texts[i]);
        AUTO_JSON json_object *parsed = NULL;
        struct error err;

        assert_true(doc_parse(texts[i], strlen(texts[i]), &parsed, &err));
        assert_string_equal(doc_print(built), doc_print(parsed));
    }
    assert_null(skim_tree_new(NULL));
}

int main(void)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(it_builds_what_json_c_parses)};

    return cmocka_run_group_tests(tests, NULL, NULL);
}
