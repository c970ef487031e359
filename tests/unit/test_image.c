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

UNIT_TEST(a_variant_derives_from_a_tag_and_another_build_does_not)
{
    static const char *const variants[] = {"ubi9",   "alpine3.20", "debian-12-r3", "ubuntu22.04",
                                           "x86_64", "distroless", "centos7"};
    static const char *const builds[] = {"rc.1", "RC2",      "beta3",   "SNAPSHOT",   "1",
                                         "r2",   "20260101", "ubi-rc1", "5-g3f2a9c1", "abc12ef"};

    for (size_t i = 0; i < ARRAY_LEN(variants) + ARRAY_LEN(builds); i++) {
        bool is_variant = i < ARRAY_LEN(variants);
        AUTO_FREE char *found =
            text_format("a:v2.0-%s", is_variant ? variants[i] : builds[i - ARRAY_LEN(variants)]);

        assert_int_equal(image_derives_from(found, "a:v2.0"), is_variant);
        assert_int_equal(image_derives_from(found, ":2.0"), is_variant);
        assert_true(image_derives_from(found, found));
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_port_is_not_a_tag_and_no_tag_is_latest),
        cmocka_unit_test(digests_outrank_tags),
        cmocka_unit_test(a_variant_derives_from_a_tag_and_another_build_does_not),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
