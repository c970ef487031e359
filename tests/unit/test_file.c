#include "tests/unit/unit.h"

#include <fcntl.h>
#include <unistd.h>

#include "base/file.h"
#include "tests/unit/scratch.h"

UNIT_TEST(a_file_up_to_the_limit_replaces_the_contents)
{
    AUTO_FREE char *large = text_format("%10000s", "end");
    AUTO_TEXT struct text contents = {0};
    struct error err;

    scratch_write("large", large);
    scratch_write("empty", "");
    assert_true(file_read("large", 10000, &contents, &err));
    assert_string_equal(contents.data, large);
    assert_true(file_read("empty", 0, &contents, &err));
    assert_string_equal(contents.data, "");
}

UNIT_TEST(an_error_names_the_path_and_leaves_the_contents)
{
    AUTO_TEXT struct text contents = {0};
    struct error err;

    text_append(&contents, "before");
    scratch_write("four", "1234");
    assert_false(file_read("four", 3, &contents, &err));
    assert_string_equal(err.message, "four: larger than the limit of 3 bytes");
    assert_false(file_read("missing", 3, &contents, &err));
    assert_string_equal(err.message, "missing: No such file or directory");
    assert_false(file_read(".", 3, &contents, &err));
    assert_string_equal(err.message, ".: Is a directory");
    assert_string_equal(contents.data, "before");
}

UNIT_TEST(a_file_over_the_limit_is_not_read)
{
    AUTO_TEXT struct text contents = {0};
    struct error err;

    scratch_write("four", "1234");
    int descriptor = open("four", O_RDONLY | O_CLOEXEC);
    assert_false(file_read_descriptor(descriptor, 3, &contents, &err));
    assert_int_equal(lseek(descriptor, 0, SEEK_CUR), 0);
    lseek(descriptor, 1, SEEK_SET);
    assert_true(file_read_descriptor(descriptor, 3, &contents, &err));
    assert_string_equal(contents.data, "234");
    close(descriptor);
}

UNIT_TEST(a_stream_is_read_up_to_the_limit)
{
    AUTO_TEXT struct text contents = {0};
    struct error err;

    assert_false(file_read("/dev/zero", 10000, &contents, &err));
    assert_string_equal(err.message, "/dev/zero: larger than the limit of 10000 bytes");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_file_up_to_the_limit_replaces_the_contents),
        cmocka_unit_test(an_error_names_the_path_and_leaves_the_contents),
        cmocka_unit_test(a_file_over_the_limit_is_not_read),
        cmocka_unit_test(a_stream_is_read_up_to_the_limit),
    };

    return cmocka_run_group_tests(tests, scratch_setup, scratch_teardown);
}
