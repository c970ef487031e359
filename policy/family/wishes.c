#include "policy/family/wishes.h"

#include <stdlib.h>

#include "base/json/pointer.h"
#include "policy/links/vocabulary.h"

void wishes_done(struct wishes *wishes)
{
    for (size_t i = 0; i < wishes->count; i++) {
        leaves_done(&wishes->items[i].leaves);
    }
    for (size_t i = 0; i < wishes->section_count; i++) {
        free(wishes->sections[i]->pointer);
        free(wishes->sections[i]->name);
        free(wishes->sections[i]);
    }
    free(wishes->items);
    free(wishes->sections);
    owner_fields_done(&wishes->pod_fields);
}

/* Whether one of the listed words is in the section's name, or in that of one around it. */
static bool section_has_word(const struct section *section, const char *const *listed)
{
    for (; section != NULL && listed != NULL; section = section->outer) {
        struct words words = words_of(section->name);

        if (words_among(&words, listed) != 0) {
            return true;
        }
    }
    return false;
}

bool section_is_about_a_job(const struct section *section)
{
    struct words words = words_of(section->name);

    return vocabulary_is_about_a_job(&words) ||
           (section->outer != NULL && section_is_about_a_job(section->outer));
}

static struct section *add_section(struct wishes *wishes, struct section section)
{
    struct section *kept = memory_new(sizeof *kept);

    *kept = section;
    kept->is_off = (section.outer != NULL && section.outer->is_off) ||
                   (doc_object(section.value) != NULL && vocabulary_is_off(section.value));
    wishes->sections = memory_grow(wishes->sections, wishes->section_count, sizeof(void *));
    wishes->sections[wishes->section_count++] = kept;
    return kept;
}

/* The first `prefix_size` bytes of the key stay the section's name. */
static void add_wish(struct wishes *wishes, struct wish wish, struct section *section,
                     size_t prefix_size, const json_object *value)
{
    section->name[prefix_size] = '\0';
    wish.section = section;
    wish.pointer = section->pointer;
    leaves_add(&wish.leaves, value, "", wish.key);
    wishes->items = memory_grow(wishes->items, wishes->count, sizeof *wishes->items);
    wishes->items[wishes->count++] = wish;
}

static bool add_pod_field(struct wishes *wishes, struct section *section, const char *key)
{
    for (size_t i = 0; i < wishes->pod_fields.count; i++) {
        const struct owner_field *field = &wishes->pod_fields.items[i];
        size_t prefix_size = strlen(key);

        if (text_equal(field->pointer, section->pointer)) {
            pod_field_named(key, &prefix_size);
            add_wish(wishes, (struct wish){.key = key, .pod_field = field}, section, prefix_size,
                     field->value);
            return true;
        }
    }
    return false;
}

/* Where in the key one of the setting's spellings starts a word; or NULL. */
static const char *find_spelling(const struct known_setting *setting, const char *key)
{
    for (const char *const *spelling = setting->spellings; *spelling != NULL; spelling++) {
        const char *at = words_find_ending(key, *spelling);

        if (at != NULL && (at == key || at[-1] == '_' || (*at >= 'A' && *at <= 'Z'))) {
            return at;
        }
    }
    return NULL;
}

static bool add_known_setting(struct wishes *wishes, struct section *section, const char *key)
{
    for (const struct known_setting *setting = known_settings; setting->places != NULL; setting++) {
        const char *at = find_spelling(setting, key);
        AUTO_JSON json_object *value =
            at != NULL ? known_setting_read_new(setting, section->value) : NULL;

        if (value != NULL && !section_has_word(section, setting->foreign_words) &&
            (!setting->needs_own_word || section_has_word(section, setting->own_words))) {
            add_wish(wishes, (struct wish){.key = key, .setting = setting}, section,
                     (size_t)(at - key), value);
            return true;
        }
    }
    return false;
}

static bool has_maps(const json_object *value)
{
    return doc_object(value) != NULL || doc_object(doc_item(value, 0)) != NULL;
}

/* As `tokens: {TOKEN: user}` is. The pointer of a wish is shown and stored, so it has none. */
static bool may_be_keyed_by_secrets(const char *key)
{
    return text_matches_any(DOC_PATH("*tokens", "*apikeys", "*accesskeys", "*passwords"),
                            words_of(key).letters);
}

static void visit(struct wishes *wishes, const struct section *outer, size_t depth);

static void visit_member(struct wishes *wishes, const struct section *outer,
                         const struct doc_member *member, size_t depth)
{
    /* In {name: LOG_LEVEL, value: debug} the item's name is the value's. */
    const char *key = outer->is_item && text_equal(member->key, "value") &&
                              doc_string_at(outer->value, "name") != NULL
                          ? doc_string_at(outer->value, "name")
                          : member->key;
    struct section *section = add_section(
        wishes, (struct section){outer, pointer_join(outer->pointer, member->key), text_copy(key),
                                 member->value, .siblings = outer->value});

    if (add_pod_field(wishes, section, key) || add_known_setting(wishes, section, key)) {
        return;
    }
    /* A key such as "logger/level" is a path into a config file. */
    key = strrchr(key, '/') != NULL ? strrchr(key, '/') + 1 : key;
    if (!has_maps(member->value)) {
        add_wish(wishes, (struct wish){.key = key}, section, 0, member->value);
    } else if (!may_be_keyed_by_secrets(key)) {
        visit(wishes, section, depth + 1);
    }
}

static void visit(struct wishes *wishes, const struct section *outer, size_t depth)
{
    DOC_EACH_MEMBER (member, outer->value) {
        wishes->is_partial |= wishes->section_count > 2 * MOST_WISHES ||
                              wishes->count == MOST_WISHES || depth > DEEPEST_OWNER_FIELD;
        if (!wishes->is_partial && !doc_is_empty(member.value)) {
            visit_member(wishes, outer, &member, depth);
        }
    }
    DOC_EACH_ITEM (item, outer->value) {
        const char *key = leaves_item_key(item.value);
        char *pointer = leaves_item_place_new(outer->pointer, item.value, item.index);
        char *name = text_copy(key != NULL ? doc_string_at(item.value, key) : "");

        visit(wishes,
              add_section(wishes,
                          (struct section){outer, pointer, name, item.value, .is_item = true}),
              depth + 1);
    }
}

struct wishes wishes_of(const json_object *owner)
{
    struct wishes wishes = {.pod_fields = owner_fields_of(owner)};

    visit(&wishes,
          add_section(&wishes, (struct section){.pointer = text_copy("/spec"),
                                                .name = text_copy(""),
                                                .value = doc_at(owner, "spec")}),
          0);
    return wishes;
}
