#include "tests/unit/unit.h"

#include "policy/finding.h"

#include <string.h>

UNIT_TEST(a_long_value_is_cut_between_characters)
{
    AUTO_TEXT struct text accents = {0};

    for (int i = 0; i < 300; i++) {
        text_append(&accents, "é");
    }
    AUTO_JSON json_object *value = doc_string_new(accents.data);
    struct shown shown = finding_show(value);
    assert_true(text_ends_with(shown.text, "é..."));
    assert_true(text_is_utf8(shown.text, strlen(shown.text)));
    assert_string_equal(finding_show(NULL).text, "absent");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_long_value_is_cut_between_characters),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
