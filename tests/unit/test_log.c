#include "tests/unit/unit.h"

#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"
#include "base/log.h"
#include "tests/unit/scratch.h"

UNIT_TEST(a_line_is_one_json_object_and_lower_levels_are_left_out)
{
    int original = dup(STDERR_FILENO);
    int file = open("log", O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    AUTO_TEXT struct text written = {0};
    AUTO_JSON json_object *line = NULL;
    struct error err;

    assert_true(log_set_level("warn", &err));
    dup2(file, STDERR_FILENO);
    log_info("unseen");
    log_warn("a\nb", "absent", NULL, "user", "\"\xff");
    dup2(original, STDERR_FILENO);
    close(original);
    close(file);

    assert_true(file_read("log", KIB, &written, &err));
    assert_ptr_equal(strchr(written.data, '\n'), written.data + written.size - 1);
    assert_true(doc_parse(written.data, written.size, &line, &err));
    assert_true(text_matches("2*-*-*T*:*:*Z", doc_string_at(line, "time")));
    json_object_object_del(line, "time");
    unit_assert_doc(line, "{level: warn, msg: 'a\\x0ab', user: '\"\\xff'}");
}

UNIT_TEST(an_unknown_level_is_refused_and_changes_nothing)
{
    struct error err;

    assert_true(log_set_level("info", &err));
    assert_false(log_set_level("loud", &err));
    unit_assert_contains(err.message, "\"loud\" is not a log level");
    assert_true(log_enabled(LOG_LEVEL_INFO));
    assert_false(log_enabled(LOG_LEVEL_DEBUG));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_line_is_one_json_object_and_lower_levels_are_left_out),
        cmocka_unit_test(an_unknown_level_is_refused_and_changes_nothing),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
