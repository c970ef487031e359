#include "tests/unit/unit.h"

#include "model/image.h"

UNIT_TEST(a_port_is_not_a_tag_and_no_tag_is_latest)
{
    assert_string_equal(image_parse("host:5000/a").repository, "host:5000/a");
    assert_string_equal(image_parse("host:5000/a").tag, "latest");
    assert_string_equal(image_parse("host:5000/a:1@sha256:2").tag, "1");
    assert_string_equal(image_parse("a@sha256:2").digest, "sha256:2");
}

UNIT_TEST(digests_outrank_tags)
{
    assert_int_equal(image_relate("a:1@sha256:1", "a:2@sha256:1"), IMAGE_SAME);
    assert_int_equal(image_relate("a:1@sha256:1", "a:1@sha256:2"), IMAGE_OTHER_VERSION);
    assert_int_equal(image_relate("a:1@sha256:1", "a:1"), IMAGE_SAME);
    assert_int_equal(image_relate("a@sha256:1", "a:1"), IMAGE_UNDECIDED);
    assert_int_equal(image_relate("a:1", "b:1"), IMAGE_UNRELATED);
    assert_int_equal(image_relate(NULL, NULL), IMAGE_UNRELATED);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_port_is_not_a_tag_and_no_tag_is_latest),
        cmocka_unit_test(digests_outrank_tags),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
