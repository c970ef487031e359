#include "store/store.h"

#include "base/clock.h"
#include "controller/readers.h"
#include "tests/unit/unit.h"

static json_object *owner_terms_new(const void *context, const json_object *object)
{
    json_object *terms = doc_array_new();

    (void)context;
    DOC_EACH_ITEM (reference, doc_at(object, "metadata", "ownerReferences")) {
        doc_append(terms, doc_share(doc_at(reference.value, "name")));
    }
    return terms;
}

/* The padding does not abridge. */
static json_object *thing_new(const char *name, const char *owner, size_t padding_bytes)
{
    json_object *object = object_new("a.io/v1", "Thing", "scan", name);
    AUTO_TEXT struct text padding = {0};

    while (padding.size < padding_bytes) {
        text_printf(&padding, "%zx", unit_random_below(1 << 30));
    }
    doc_set_string(object, "spec", text_string(&padding));
    if (owner != NULL) {
        object_add_owner(object, "a.io/v1", "Owner", owner, NULL);
    }
    return object;
}

static void put(struct store *store, json_object *owned, enum keeping keeping)
{
    store_put(store, owned, keeping);
    json_object_put(owned);
}

static struct object_key key_of(const char *name)
{
    return (struct object_key){"a.io", "v1", "Thing", "scan", name};
}

static const char *state_of(struct store *store, const char *name)
{
    struct object_key key = key_of(name);
    AUTO_STORED struct stored stored = store_get(store, &key);

    return !stored.is_known        ? "unknown"
           : !stored.is_whole      ? "part"
           : stored.object != NULL ? "whole"
                                   : "absent";
}

UNIT_TEST(an_object_is_found_in_its_namespace_or_else_in_none)
{
    AUTO(store_cleanup) struct store *store = store_new((struct store_options){0});

    put(store, object_new("a.io/v1", "Thing", NULL, "wide"), KEEP_WHOLE);
    put(store, object_new("a.io/v1", "Thing", "other", "far"), KEEP_WHOLE);
    assert_string_equal(state_of(store, "wide"), "whole");
    assert_string_equal(state_of(store, "far"), "unknown");
}

UNIT_TEST(what_was_read_longest_ago_makes_room_and_a_large_unread_object_takes_none)
{
    AUTO(store_cleanup)
    struct store *store =
        store_new((struct store_options){.room_bytes = 25000, .longest_text = 15000});
    AUTO_JSON json_object *late = thing_new("late", NULL, 10000);
    AUTO_JSON json_object *newer = thing_new("late", NULL, 10000);
    struct object_key key = key_of("late");

    put(store, thing_new("long", NULL, 16000), KEEP_NOTHING);
    put(store, thing_new("first", NULL, 10000), KEEP_OUTLINE);
    put(store, thing_new("second", NULL, 10000), KEEP_NOTHING);
    store_put(store, late, KEEP_OUTLINE);
    assert_string_equal(state_of(store, "long"), "unknown");
    assert_string_equal(state_of(store, "first"), "whole");
    store_put_copy(store, &key, newer, clock_now_us(), true);
    assert_string_equal(state_of(store, "late"), "part");
    store_put_copy(store, &key, late, clock_now_us(), false);
    assert_string_equal(state_of(store, "late"), "whole");
    assert_string_equal(state_of(store, "second"), "unknown");
    assert_string_equal(state_of(store, "first"), "whole");
}

UNIT_TEST(a_live_read_that_differs_drops_an_older_copy_and_spares_a_later_one)
{
    AUTO(store_cleanup) struct store *store = store_new((struct store_options){.room_bytes = 9000});
    AUTO_JSON json_object *newer = thing_new("a", NULL, 10);
    struct object_key key = key_of("a");

    put(store, thing_new("a", NULL, 0), KEEP_OUTLINE);
    store_put_copy(store, &key, newer, 1, true);
    assert_string_equal(state_of(store, "a"), "whole");
    store_put_copy(store, &key, newer, clock_now_us() + 1, true);
    assert_string_equal(state_of(store, "a"), "part");
    store_put(store, newer, KEEP_OUTLINE);
    assert_string_equal(state_of(store, "a"), "whole");
    store_put_copy(store, &key, NULL, clock_now_us() + 1, true);
    assert_string_equal(state_of(store, "a"), "part");
}

UNIT_TEST(a_copy_may_say_that_there_is_no_such_object)
{
    AUTO(store_cleanup) struct store *store = store_new((struct store_options){.room_bytes = 1000});
    struct object_key key = key_of("gone");

    store_put_copy(store, &key, NULL, 1, false);
    assert_string_equal(state_of(store, "gone"), "unknown");
    store_put_copy(store, &key, NULL, 1, true);
    assert_string_equal(state_of(store, "gone"), "absent");
}

static void expect_changes(struct changes *changes, const char *wanted)
{
    AUTO(table_done) struct table taken = changes_take(changes, 0);
    AUTO_TEXT struct text keys = {0};

    TABLE_EACH (row, &taken) {
        text_printf(&keys, "%s ", strrchr(row.key, '/') + 1);
    }
    assert_string_equal(text_string(&keys), wanted);
}

UNIT_TEST(a_change_of_status_is_nothing_to_the_readers_of_a_term)
{
    AUTO(changes_done) struct changes changes;
    changes_init(&changes);
    AUTO(store_cleanup)
    struct store *store = store_new((struct store_options){owner_terms_new, .changes = &changes});
    AUTO_JSON json_object *thing = thing_new("child", "parent", 0);
    struct object_key all = key_of(NULL);

    doc_set_int(doc_at(thing, "metadata"), "generation", 1);
    store_put(store, thing, KEEP_WHOLE);
    expect_changes(&changes, "parent child ");
    store_put(store, thing, KEEP_WHOLE);
    expect_changes(&changes, "");
    doc_set_int(thing, "status", 1);
    store_put(store, thing, KEEP_WHOLE);
    expect_changes(&changes, "child ");
    doc_set_int(doc_at(thing, "metadata"), "generation", 2);
    store_put(store, thing, KEEP_WHOLE);
    expect_changes(&changes, "parent child ");
    store_remove_older(store, &all, 1);
    expect_changes(&changes, "");
    store_remove_older(store, &all, INT64_MAX);
    expect_changes(&changes, "parent child ");
}

UNIT_TEST(the_index_and_the_room_hold_through_any_sequence)
{
    static const char *const owners[] = {NULL, "a", "b", "c"};
    AUTO(store_cleanup)
    struct store *store = store_new((struct store_options){owner_terms_new, .room_bytes = 30000});
    const char *owner_of[20] = {NULL};

    for (int step = 0; step < 2000; step++) {
        size_t number = unit_random_below(ARRAY_LEN(owner_of));
        AUTO_FREE char *name = text_format("n%zu", number);
        AUTO_FREE char *key = text_format("a.io/Thing/scan/%s", name);
        const char *owner = owners[1 + unit_random_below(3)];
        size_t count = 0;

        if (unit_random_below(4) == 0) {
            store_remove(store, key);
            owner_of[number] = NULL;
        } else {
            owner_of[number] = owners[unit_random_below(4)];
            put(store, thing_new(name, owner_of[number], unit_random_below(9000)), KEEP_OUTLINE);
        }
        for (size_t i = 0; i < ARRAY_LEN(owner_of); i++) {
            count += owner_of[i] == owner;
        }
        AUTO_JSON json_object *found = store_list_new(store, &(struct list_query){.term = owner});
        assert_int_equal(doc_count(found), count);
        assert_in_range(store_used_room(store), 0, 30000);
    }
}

static void read_only(struct readers *readers, const char *reader, const char *source)
{
    AUTO(table_done) struct table sources = {0};

    if (source != NULL) {
        table_put(&sources, source, NULL);
    }
    readers_set(readers, reader, &sources);
}

UNIT_TEST(a_change_wakes_only_those_who_last_read_it)
{
    AUTO(readers_done) struct readers readers = {0};
    AUTO(queue_done) struct queue woken = {0};

    read_only(&readers, "a", "owner");
    read_only(&readers, "b", "owner");
    read_only(&readers, "a", "other");
    read_only(&readers, "b", "owner");
    readers_wake(&readers, "owner", &woken, 0, 0);
    AUTO_FREE char *first = queue_pop(&woken, 0);
    assert_string_equal(first, "b");
    assert_true(readers_exist(&readers, "owner"));
    read_only(&readers, "b", NULL);
    readers_wake(&readers, "owner", &woken, 0, 0);
    assert_null(queue_pop(&woken, 0));
    assert_false(readers_exist(&readers, "owner"));
}

UNIT_TEST(a_printed_key_splits_into_its_parts)
{
    AUTO_FREE char *text = key_print(&(struct object_key){.kind = "A", .name = "b/c"});
    struct object_key key = key_split(text);

    assert_true(key_is_of(&key, "", "A"));
    assert_null(key.namespace);
    assert_string_equal(key.name, "b/c");
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_object_is_found_in_its_namespace_or_else_in_none),
        cmocka_unit_test(what_was_read_longest_ago_makes_room_and_a_large_unread_object_takes_none),
        cmocka_unit_test(a_live_read_that_differs_drops_an_older_copy_and_spares_a_later_one),
        cmocka_unit_test(a_copy_may_say_that_there_is_no_such_object),
        cmocka_unit_test(a_change_of_status_is_nothing_to_the_readers_of_a_term),
        cmocka_unit_test(the_index_and_the_room_hold_through_any_sequence),
        cmocka_unit_test(a_change_wakes_only_those_who_last_read_it),
        cmocka_unit_test(a_printed_key_splits_into_its_parts),
    };

    return cmocka_run_group_tests(tests, NULL, NULL);
}
