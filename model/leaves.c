#include "model/leaves.h"

#include <ctype.h>
#include <stdlib.h>

#include "base/json/pointer.h"
#include "base/words.h"

#define NAME_CHARACTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_.-"
#define BLANKS " \t\r\n"

void leaves_done(struct leaves *leaves)
{
    for (size_t i = 0; i < leaves->count; i++) {
        free(leaves->items[i].place);
        free(leaves->items[i].name);
        free(leaves->items[i].value);
        free(leaves->items[i].text);
    }
    free(leaves->items);
    *leaves = (struct leaves){0};
}

bool leaf_is_secret(const struct leaf *leaf)
{
    static const char *const anywhere[] = {
        "*password*",  "*passwd*", "*pass",      "*passphrase*", "*pwd",        "*token",
        "pin",         "*apikey",  "*accesskey", "*secretkey",   "*privatekey", "*clientsecret",
        "*credential", NULL};
    struct words words = words_of(leaf->name);

    /* A field that ends in "secret" mostly names one, and a variable holds one. */
    return text_matches_any(anywhere, words.letters) || text_equal(leaf->name, "-p") ||
           (leaf->form >= LEAF_VARIABLE &&
            words_among(&words, DOC_PATH("secret", "key", "pin", "pass", "token")) != 0);
}

const char *leaves_item_key(const json_object *item)
{
    static const char *const keys[] = {"name", "container", "containerName", "component",
                                       "componentName"};

    for (size_t i = 0; i < ARRAY_LEN(keys); i++) {
        if (!text_is_empty(doc_string_at(item, keys[i]))) {
            return keys[i];
        }
    }
    return NULL;
}

char *leaves_item_place_new(const char *list_place, const json_object *item, size_t index)
{
    const char *key = leaves_item_key(item);
    AUTO_FREE char *step = key != NULL ? text_format("%s=%s", key, doc_string_at(item, key))
                                       : text_format("%zu", index);

    return pointer_join(list_place, step);
}

static void add(struct leaves *leaves, enum leaf_form form, const char *place, const char *name,
                const char *value, const char *text)
{
    leaves->items = memory_grow(leaves->items, leaves->count, sizeof *leaves->items);
    leaves->items[leaves->count++] =
        (struct leaf){form, text_copy(place), text_copy(name), text_copy(value), text_copy(text)};
}

/* Cuts the text's end. */
static char *trim(char *text, const char *characters)
{
    text += strspn(text, characters);
    for (size_t size = strlen(text); size > 0 && strchr(characters, text[size - 1]) != NULL;) {
        text[--size] = '\0';
    }
    return text;
}

/* Reads `key = value`, `key: value`, `key value`, `"key": value,` and `<key>value</key>`. */
static void add_line(struct leaves *leaves, const char *place, const char *line)
{
    AUTO_FREE char *copy = text_copy(line);
    char *name = copy + strspn(copy, "<\"'- ");
    char *end = name + strspn(name, NAME_CHARACTERS);
    char *value = end + strspn(end, "\"'>:= \t");
    char *closing_tag = line[0] == '<' ? strstr(value, "</") : NULL;

    if (closing_tag != NULL) {
        *closing_tag = '\0';
    }
    if (value == end || !isalpha((unsigned char)name[0])) {
        add(leaves, LEAF_LINE, place, "", line, line);
        return;
    }
    *end = '\0';
    add(leaves, LEAF_LINE, place, name, trim(value, "\"',; \t"), line);
}

static bool add_lines(struct leaves *leaves, const char *place, const char *text)
{
    if (strchr(text, '\n') == NULL || text_line_at(text, MOST_LINES_IN_A_TEXT + 1)[0] != '\0') {
        return false;
    }
    AUTO_FREE char *copy = text_copy(text);
    for (char *rest = copy; rest != NULL;) {
        const char *line = trim(strsep(&rest, "\n"), BLANKS);

        if (line[0] != '\0' && line[0] != '#' && line[0] != ';' && !text_starts_with(line, "//")) {
            add_line(leaves, place, line);
        }
    }
    return true;
}

static bool is_flag(const char *word)
{
    return word[0] == '-' && isalpha((unsigned char)word[strspn(word, "-")]);
}

/* `previous` is the word before, since a flag's value may follow it. */
static void add_word(struct leaves *leaves, const char *place, const char *word,
                     const char *previous)
{
    const char *equals = is_flag(word) ? strchr(word, '=') : NULL;

    if (equals != NULL) {
        AUTO_FREE char *name = text_format("%.*s", (int)(equals - word), word);

        add(leaves, LEAF_WORD, place, name, equals + 1, word);
    } else if (is_flag(word)) {
        /* After one dash, the value may be joined to the name, as a password is to -p. */
        add(leaves, LEAF_WORD, place, word[1] == '-' ? word : "", word[1] == '-' ? "true" : word,
            word);
    } else if (is_flag(previous) && strchr(previous, '=') == NULL && leaves->count > 0) {
        leaves->items[leaves->count - 1].name[0] = '\0';
        add(leaves, LEAF_WORD, place, previous[1] == '-' || previous[2] == '\0' ? previous : "",
            word, word);
    } else {
        add(leaves, LEAF_WORD, place, "", word, word);
    }
}

/* One argument may be a whole command for a shell. */
static void add_argument(struct leaves *leaves, const char *place, const char *argument,
                         const char *previous)
{
    if (strstr(argument, " --") == NULL) {
        add_word(leaves, place, argument, previous);
        return;
    }
    AUTO_FREE char *copy = text_copy(argument);
    for (char *rest = copy; rest != NULL;) {
        const char *word = trim(strsep(&rest, BLANKS), "\\;\"'");

        if (word[0] != '\0') {
            add_word(leaves, place, word, previous);
            previous = word;
        }
    }
}

static const char *plain_text(const json_object *value)
{
    return value == NULL || doc_object(value) != NULL || doc_array(value) != NULL ? NULL
           : json_object_is_type(value, json_type_string) ? doc_string(value)
                                                          : doc_print(value);
}

static void add_item(struct leaves *leaves, const json_object *item, const char *place,
                     const char *list_key)
{
    const char *key = leaves_item_key(item);
    const char *name = key != NULL ? doc_string_at(item, key) : NULL;
    size_t before = leaves->count;

    DOC_EACH_MEMBER (member, item) {
        AUTO_FREE char *inner = pointer_join(place, member.key);
        const char *text = plain_text(member.value);

        if (name != NULL && text != NULL && text_equal(member.key, "value")) {
            add(leaves, LEAF_VARIABLE, inner, name, text, text);
        } else if (key == NULL || !text_equal(member.key, key)) {
            leaves_add(leaves, member.value, inner, member.key);
        }
    }
    if (name == NULL || leaves->count > before) {
        return;
    }
    /* The API server leaves out a variable's empty value. */
    bool is_variable = text_equal(list_key, "env");
    AUTO_FREE char *inner = pointer_join(place, is_variable ? "value" : key);
    add(leaves, is_variable ? LEAF_VARIABLE : LEAF_ITEM_KEY, inner, is_variable ? name : key,
        is_variable ? "" : name, is_variable ? "" : name);
}

void leaves_add(struct leaves *leaves, const json_object *value, const char *place, const char *key)
{
    const char *text = plain_text(value);
    const char *previous = "";

    if (text != NULL && !add_lines(leaves, place, text)) {
        add(leaves, LEAF_FIELD, place, key, text, text);
    }
    DOC_EACH_MEMBER (member, value) {
        AUTO_FREE char *inner = pointer_join(place, member.key);

        leaves_add(leaves, member.value, inner, member.key);
    }
    DOC_EACH_ITEM (item, value) {
        const char *word = plain_text(item.value);

        if (word != NULL) {
            add_argument(leaves, place, word, previous);
            previous = word;
            continue;
        }
        AUTO_FREE char *inner = leaves_item_place_new(place, item.value, item.index);
        if (doc_array(item.value) != NULL) {
            leaves_add(leaves, item.value, inner, key);
        } else {
            add_item(leaves, item.value, inner, key);
        }
    }
}
