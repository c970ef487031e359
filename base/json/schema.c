#include "base/json/schema.h"

#include "base/json/pointer.h"

const struct schema schema_strings[] = {{"*", json_type_string, NULL}, {0}};

static bool check_fields(const json_object *parent, const struct schema *schema, struct text *path,
                         struct error *err);

static const char *type_name(json_type type)
{
    return type == json_type_object    ? "a map"
           : type == json_type_array   ? "a list"
           : type == json_type_string  ? "a string"
           : type == json_type_boolean ? "a boolean"
                                       : "a whole number";
}

static bool check_value(const json_object *value, const struct schema *field, struct text *path,
                        struct error *err)
{
    if (value == NULL) {
        return true;
    }
    if (!json_object_is_type(value, field->type)) {
        return error_set(err, "is %s, but must be %s", doc_type_name(value),
                         type_name(field->type));
    }
    if (field->type == json_type_string && doc_string(value) == NULL) {
        return error_set(err, "holds a NUL character");
    }
    return field->inner == NULL || check_fields(value, field->inner, path, err);
}

static bool check_fields(const json_object *parent, const struct schema *schema, struct text *path,
                         struct error *err)
{
    for (; schema->key != NULL && schema->key[0] != '*'; schema++) {
        if (!check_value(doc_at(parent, schema->key), schema, path, err)) {
            pointer_prepend_key(path, schema->key);
            return false;
        }
    }
    if (schema->key == NULL) {
        return true;
    }
    DOC_EACH_MEMBER (member, parent) {
        if (!check_value(member.value, schema, path, err)) {
            pointer_prepend_key(path, member.key);
            return false;
        }
    }
    DOC_EACH_ITEM (item, parent) {
        if (!check_value(item.value, schema, path, err)) {
            pointer_prepend_index(path, item.index);
            return false;
        }
    }
    return true;
}

bool schema_check(const json_object *root, const struct schema *schema, struct text *pointer,
                  struct error *err)
{
    AUTO_TEXT struct text path = {0};
    struct error problem;

    if (check_fields(root, schema, &path, &problem)) {
        return true;
    }
    if (pointer != NULL) {
        text_append(pointer, path.data);
    }
    return error_set(err, "%.400s %s", path.data, problem.message);
}
