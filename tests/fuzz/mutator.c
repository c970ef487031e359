/* Most changes to bytes only break the syntax. So half of the time this changes the tree instead:
 * it removes a value, or puts an odd one, or a copy of another, in its place or beside it. */
#include <string.h>

#include "base/yaml/reader.h"

size_t LLVMFuzzerMutate(uint8_t *data, size_t size, size_t max_size);
size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed);

struct place {
    json_object *parent;
    const char *key; /* NULL in a list */
    size_t index;
    json_object *value;
};

struct places {
    struct place *items;
    size_t count;
};

static size_t roll(uint64_t *state, size_t sides)
{
    *state = *state * 6364136223846793005U + 1442695040888963407U;
    return (size_t)(*state >> 33) % sides;
}

static void collect(json_object *parent, struct places *places);

static void add_place(struct places *places, struct place place)
{
    places->items = memory_grow(places->items, places->count, sizeof place);
    places->items[places->count++] = place;
    collect(place.value, places);
}

static void collect(json_object *parent, struct places *places)
{
    DOC_EACH_MEMBER (member, parent) {
        add_place(places, (struct place){parent, member.key, 0, member.value});
    }
    DOC_EACH_ITEM (item, parent) {
        add_place(places, (struct place){parent, NULL, item.index, item.value});
    }
}

static json_object *odd_value_new(uint64_t *state)
{
    static const char *const odd[] = {"null",
                                      "{}",
                                      "[]",
                                      "\"\"",
                                      "true",
                                      "-1",
                                      "1.5",
                                      "[null]",
                                      "[{}]",
                                      "[\"\"]",
                                      "\"*\"",
                                      "\"a\\u0000b\"",
                                      "\"/\"",
                                      "\"~\"",
                                      "1e18",
                                      "\"\\n\"",
                                      "9223372036854775807",
                                      "-9223372036854775808"};
    const char *text = odd[roll(state, ARRAY_LEN(odd))];
    json_object *value = NULL;
    struct error ignored;

    doc_parse(text, strlen(text), &value, &ignored);
    return value;
}

static void put(const struct place *place, json_object *owned_value)
{
    if (place->key != NULL) {
        doc_set(place->parent, place->key, owned_value);
    } else {
        json_object_array_put_idx(place->parent, place->index, owned_value);
    }
}

static void change(const struct places *places, uint64_t *state)
{
    const struct place *place = &places->items[roll(state, places->count)];
    const struct place *other = &places->items[roll(state, places->count)];
    size_t choice = roll(state, 4);

    if (choice == 0 && place->key != NULL) {
        json_object_object_del(place->parent, place->key);
    } else if (choice == 0) {
        json_object_array_del_idx(place->parent, place->index, 1);
    } else if (choice == 1) {
        put(place, odd_value_new(state));
    } else if (choice == 2) {
        put(place, doc_copy(other->value));
    } else if (place->key != NULL) {
        doc_set(place->parent, text_or(other->key, ""), doc_copy(other->value));
    } else {
        doc_append(place->parent, doc_copy(place->value));
    }
}

size_t LLVMFuzzerCustomMutator(uint8_t *data, size_t size, size_t max_size, unsigned seed)
{
    uint64_t state = seed;
    AUTO_JSON json_object *doc = NULL;
    struct places places = {0};
    struct error ignored;

    if (roll(&state, 2) == 0 && (doc_parse((const char *)data, size, &doc, &ignored) ||
                                 yaml_parse((const char *)data, size, &doc, &ignored))) {
        collect(doc, &places);
    }
    AUTO_FREE struct place *items = places.items;
    if (items == NULL) {
        return LLVMFuzzerMutate(data, size, max_size);
    }
    change(&places, &state);
    const char *text = doc_print(doc);
    size_t new_size = strnlen(text, max_size);
    memcpy(data, text, new_size);
    return new_size;
}
