#include "policy/config/setting.h"

#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/json/pointer.h"
#include "base/yaml/lines.h"

enum {
    MOST_KEYS = 40
};

bool setting_blame(const json_object *root, const char *pointer, struct error *err)
{
    size_t line = yaml_line_at(root, pointer);

    if (pointer[0] != '\0') {
        error_prefix(err, "%s", pointer + 1);
    }
    return error_wrap(err, "line %zu", line > 0 ? line : 1);
}

bool labels_select(const struct labels *labels, const json_object *object)
{
    for (size_t i = 0; i < labels->keys.count; i++) {
        const char *found = doc_string_at(object, "metadata", "labels", labels->keys.patterns[i]);

        if (found == NULL || !text_matches(labels->values.patterns[i], found)) {
            return false;
        }
    }
    return true;
}

static bool wrong_type(const json_object *value, const char *wanted, struct error *err)
{
    return error_set(err, "expected %s, found %s", wanted, doc_type_name(value));
}

static bool read_string(const json_object *value, const char **out, struct error *err)
{
    *out = doc_string(value);
    if (*out != NULL) {
        return true;
    }
    if (json_object_is_type(value, json_type_string)) {
        return error_set(err, "the string holds a NUL character");
    }
    if (value != NULL && doc_array(value) == NULL && doc_object(value) == NULL) {
        return error_set(err, "expected a string, found %s; put it in quotes",
                         doc_type_name(value));
    }
    return wrong_type(value, "a string", err);
}

bool setting_choose(const json_object *value, const char *const *choices, int *out,
                    struct error *err)
{
    AUTO_TEXT struct text listed = {0};

    for (int i = 0; choices[i] != NULL; i++) {
        if (text_equal(doc_string(value), choices[i])) {
            *out = i;
            return true;
        }
        text_printf(&listed, "%s%s",
                    i == 0                   ? ""
                    : choices[i + 1] != NULL ? ", "
                                             : " or ",
                    choices[i]);
    }
    return error_set(err, "expected %s, found %s", listed.data, doc_print(value));
}

static bool read_names(const json_object *value, const struct setting *setting, struct names *out,
                       struct error *err)
{
    const char *name = NULL;

    if (doc_array(value) == NULL) {
        return wrong_type(value, "a list of names", err);
    }
    names_done(out);
    out->given = true;
    DOC_EACH_ITEM (item, value) {
        if (!read_string(item.value, &name, err)) {
            return error_wrap(err, "item %zu", item.index + 1);
        }
        if (text_is_empty(name) || text_equal(name, "!")) {
            return error_set(err, "item %zu is empty; a name that starts with ! needs quotes",
                             item.index + 1);
        }
        if (setting->check_name != NULL && !setting->check_name(name, err)) {
            return error_wrap(err, "item %zu", item.index + 1);
        }
        names_add(out, name);
    }
    return true;
}

static bool read_checked(const json_object *value, const struct setting *setting, const char **out,
                         struct error *err)
{
    return read_string(value, out, err) &&
           (setting->check_name == NULL || setting->check_name(*out, err));
}

static bool read_labels(const json_object *value, const struct setting *setting, struct labels *out,
                        struct error *err)
{
    const char *label = NULL;

    if (doc_object(value) == NULL) {
        return wrong_type(value, "a map of strings", err);
    }
    DOC_EACH_MEMBER (member, value) {
        if (!read_checked(member.value, setting, &label, err)) {
            return error_wrap(err, "%s", member.key);
        }
        names_add(&out->keys, member.key);
        names_add(&out->values, label);
    }
    return true;
}

static bool read_text(const json_object *value, const struct setting *setting, char **out,
                      struct error *err)
{
    const char *string = NULL;

    if (!read_checked(value, setting, &string, err)) {
        return false;
    }
    free(*out);
    *out = text_copy(string);
    return true;
}

bool setting_check_pointer(const char *name, struct error *err)
{
    return pointer_is_valid(name) ||
           error_set(err, "\"%s\" is not a JSON pointer such as /spec/nodeSelector", name);
}

static bool read_value(const json_object *value, const struct setting *setting, void *field,
                       struct error *err)
{
    switch (setting->type) {
    case SETTING_STRING:
        return read_text(value, setting, field, err);
    case SETTING_BOOL:
        *(bool *)field = doc_true(value);
        return json_object_is_type(value, json_type_boolean) ||
               wrong_type(value, "true or false", err);
    case SETTING_CHOICE:
        return setting_choose(value, setting->choices, field, err);
    case SETTING_DURATION:
        return clock_parse_duration(text_or(doc_string(value), doc_print(value)), field, err);
    case SETTING_NAMES:
        return read_names(value, setting, field, err);
    case SETTING_LABELS:
        return read_labels(value, setting, field, err);
    case SETTING_CUSTOM:
        return setting->read(value, field, err);
    default:
        return true;
    }
}

static const struct setting *find_setting(const struct setting *table, const char *key,
                                          struct error *err)
{
    const char *known[MOST_KEYS] = {NULL};

    for (size_t i = 0; table[i].key != NULL; i++) {
        if (text_equal(table[i].key, key)) {
            return &table[i];
        }
        assert(i + 1 < MOST_KEYS);
        known[i] = table[i].key;
    }
    error_write(err, "unknown key; the nearest known key is \"%s\"", text_nearest(key, known));
    return NULL;
}

bool setting_read(const json_object *root, const char *pointer, const struct setting *table,
                  void *target, struct error *err)
{
    const json_object *map = pointer_get(root, pointer);

    if (map != NULL && doc_object(map) == NULL) {
        wrong_type(map, "a map", err);
        return setting_blame(root, pointer, err);
    }
    DOC_EACH_MEMBER (member, map) {
        const struct setting *setting = find_setting(table, member.key, err);
        AUTO_FREE char *child = pointer_join(pointer, member.key);

        if (setting == NULL) {
            return setting_blame(root, child, err);
        }
        void *field = (char *)target + setting->offset;
        if (setting->type == SETTING_GROUP) {
            if (!setting_read(root, child, setting->members, field, err)) {
                return false;
            }
        } else if (member.value != NULL && !read_value(member.value, setting, field, err)) {
            return setting_blame(root, child, err);
        }
    }
    return true;
}

bool setting_read_list(const json_object *root, const char *parent, const char *key,
                       const char *items,
                       bool (*read)(const json_object *root, const char *pointer, void *target,
                                    struct error *err),
                       void *target, struct error *err)
{
    AUTO_FREE char *pointer = pointer_join(parent, key);
    const json_object *list = pointer_get(root, pointer);

    if (list != NULL && doc_array(list) == NULL) {
        error_write(err, "expected a list of %s, found %s", items, doc_type_name(list));
        return setting_blame(root, pointer, err);
    }
    DOC_EACH_ITEM (item, list) {
        AUTO_FREE char *child = text_format("%s/%zu", pointer, item.index);

        if (!read(root, child, target, err)) {
            return false;
        }
    }
    return true;
}

void setting_done(const struct setting *table, void *target)
{
    for (; table->key != NULL; table++) {
        void *field = (char *)target + table->offset;

        if (table->type == SETTING_STRING) {
            free(*(char **)field);
        } else if (table->type == SETTING_NAMES) {
            names_done(field);
        } else if (table->type == SETTING_LABELS) {
            names_done(&((struct labels *)field)->keys);
            names_done(&((struct labels *)field)->values);
        } else if (table->type == SETTING_GROUP) {
            setting_done(table->members, field);
        }
    }
}

void setting_lend(const struct setting *setting, const void *from, void *to)
{
    static const size_t sizes[SETTING_CALLER + 1] = {
        [SETTING_STRING] = sizeof(char *),      [SETTING_BOOL] = sizeof(bool),
        [SETTING_CHOICE] = sizeof(int),         [SETTING_DURATION] = sizeof(int64_t),
        [SETTING_NAMES] = sizeof(struct names), [SETTING_LABELS] = sizeof(struct labels),
    };

    memcpy((char *)to + setting->offset, (const char *)from + setting->offset,
           sizes[setting->type]);
}
