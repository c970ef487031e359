#include "base/json/skim.h"
#include "tests/unit/unit.h"

#include <glob.h>
#include <string.h>

#include "base/yaml/reader.h"
#include "state/record.h"

/* Zero, false and empty values are not written, and mean what their absence does. */
static json_object *meaning_new(const char *text)
{
    json_object *doc = skim_tree_new(text);

    DOC_EACH_MEMBER (member, doc) {
        if (doc_is_empty(member.value) || text_equal(doc_print(member.value), "false")) {
            json_object_object_del(doc, member.key);
        }
    }
    return doc;
}

static void expect_round_trip(const char *key, const char *text)
{
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    AUTO_RECORD struct record record = record_parse(config, text);
    AUTO_GATE_RECORD struct gate_record gate = gate_record_parse(text);
    AUTO_FREE char *printed =
        text_equal(key, GATE_KEY) ? gate_record_print(&gate) : record_print(config, &record);
    AUTO_JSON json_object *before = meaning_new(text);
    AUTO_JSON json_object *after = meaning_new(printed);

    unit_assert_doc(after, doc_print(before));
}

UNIT_TEST(every_record_that_a_release_wrote_opens_whole)
{
    glob_t files;
    size_t count = 0;

    assert_int_equal(glob("tests/released/*/state.json", 0, NULL, &files), 0);
    for (size_t i = 0; i < files.gl_pathc; i++) {
        AUTO_JSON json_object *config_maps = NULL;
        struct error err;

        assert_true(yaml_read_file(files.gl_pathv[i], &config_maps, &err));
        DOC_EACH_ITEM (config_map, config_maps) {
            AUTO_FREE char *lines = text_copy(doc_string_at(config_map.value, "data", "records"));

            for (char *rest = lines; !text_is_empty(rest); count++) {
                char *text = strsep(&rest, "\n");
                const char *key = strsep(&text, "\t");

                expect_round_trip(key, text);
            }
        }
    }
    globfree(&files);
    assert_true(count >= 10);
}

UNIT_TEST(an_attempt_and_a_key_that_it_does_not_know_are_kept)
{
    expect_round_trip("a", "{\"later\":[1],\"uid\":\"u\",\"repairs\":[5],\"attempt\":{\"at\":5,"
                           "\"rules\":{\"rbac\":true},\"digest\":7,\"version\":\"3\"}}");
}

UNIT_TEST(a_record_with_nothing_to_say_is_not_stored)
{
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    AUTO_RECORD struct record record = record_parse(config, "{\"uid\":\"u\",\"reported\":{}}");

    assert_null(record_print(config, &record));
}

UNIT_TEST(a_rollout_that_has_ended_is_forgotten)
{
    AUTO(config_cleanup) struct config *config = unit_config_new("{}");
    AUTO_RECORD struct record record =
        record_parse(config, "{\"uid\":\"u\",\"rolling\":{\"rules\":{\"rollout\":true}}}");

    assert_int_not_equal(record.repair.rolling, 0);
    record.repair.rolling = 0;
    AUTO_FREE char *printed = record_print(config, &record);
    assert_null(printed);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_record_that_a_release_wrote_opens_whole),
        cmocka_unit_test(an_attempt_and_a_key_that_it_does_not_know_are_kept),
        cmocka_unit_test(a_record_with_nothing_to_say_is_not_stored),
        cmocka_unit_test(a_rollout_that_has_ended_is_forgotten),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
