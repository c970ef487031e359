#include "model/tolerations.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "model/unordered.h"

enum {
    FEW_TOLERATIONS = 8
};

json_object *toleration_new(const char *key, const char *value, const char *effect)
{
    json_object *toleration = doc_object_new();

    doc_set_string(toleration, "key", key);
    doc_set_string(toleration, "operator", value != NULL ? "Equal" : "Exists");
    doc_set_string(toleration, "value", text_or(value, NULL));
    doc_set_string(toleration, "effect", effect);
    return toleration;
}

static bool takes_any_value(const json_object *toleration)
{
    return text_equal(doc_string_at(toleration, "operator"), "Exists");
}

static bool has_operator(const json_object *toleration, const char *name)
{
    return text_equal(doc_string_at(toleration, "operator"), name);
}

bool toleration_compares(const json_object *toleration)
{
    return has_operator(toleration, "Gt") || has_operator(toleration, "Lt");
}

/* Kubernetes takes only the canonical form here: no "+7", "07" or "-0". */
static bool parse_number(const char *text, int64_t *out)
{
    char canonical[sizeof "-9223372036854775808"];

    *out = strtoll(text_or(text, ""), NULL, 10);
    snprintf(canonical, sizeof canonical, "%" PRId64, *out);
    return text_equal(text, canonical);
}

/* Whether the value is beyond the bound of a toleration that compares. */
static bool is_beyond(const json_object *toleration, const char *value, bool or_at)
{
    int64_t bound = 0;
    int64_t number = 0;

    return parse_number(doc_string_at(toleration, "value"), &bound) &&
           parse_number(value, &number) &&
           (number == bound ? or_at : (number > bound) == has_operator(toleration, "Gt"));
}

static bool takes_value(const json_object *toleration, const char *value)
{
    if (toleration_compares(toleration)) {
        return is_beyond(toleration, value, false);
    }
    return takes_any_value(toleration) || text_equal(doc_string_at(toleration, "value"), value);
}

static bool takes_values_of(const json_object *wide, const json_object *narrow)
{
    const char *value = doc_string_at(narrow, "value");

    if (toleration_compares(narrow)) {
        return takes_any_value(wide) || (has_operator(wide, doc_string_at(narrow, "operator")) &&
                                         is_beyond(wide, value, true));
    }
    return takes_any_value(narrow) ? takes_any_value(wide) : takes_value(wide, value);
}

static bool applies_to(const json_object *toleration, const char *key, const char *effect)
{
    return text_equal(text_or(doc_string_at(toleration, "key"), key), key) &&
           text_equal(text_or(doc_string_at(toleration, "effect"), effect), effect);
}

bool toleration_matches(const json_object *toleration, const struct taint *taint)
{
    return applies_to(toleration, taint->key, taint->effect) &&
           takes_value(toleration, taint->value);
}

bool tolerations_match(const json_object *tolerations, const struct taint *taint)
{
    DOC_EACH_ITEM (item, tolerations) {
        if (toleration_matches(item.value, taint)) {
            return true;
        }
    }
    return false;
}

bool toleration_is_timed(const json_object *toleration)
{
    if (doc_at(toleration, "tolerationSeconds") == NULL) {
        return false;
    }
    const char *key = doc_string_at(toleration, "key");
    /* The DaemonSet controller replaces these two with its own, which have no limit. */
    return !takes_any_value(toleration) || (!text_equal(key, "node.kubernetes.io/not-ready") &&
                                            !text_equal(key, "node.kubernetes.io/unreachable"));
}

bool toleration_covers(const json_object *wide, const json_object *narrow)
{
    const json_object *limit = doc_at(wide, "tolerationSeconds");
    const json_object *needed = doc_at(narrow, "tolerationSeconds");

    return applies_to(wide, doc_string_at(narrow, "key"), doc_string_at(narrow, "effect")) &&
           takes_values_of(wide, narrow) &&
           (limit == NULL || (needed != NULL && doc_int(needed) <= doc_int(limit)));
}

bool toleration_whitelists(const json_object *entry, const json_object *toleration)
{
    return toleration_compares(entry) ? unordered_items_equal(entry, toleration)
                                      : toleration_covers(entry, toleration);
}

bool tolerations_are_same(const json_object *a, const json_object *b)
{
    return doc_count(a) == doc_count(b) && (doc_equal(a, b) || unordered_equal(a, b));
}

json_object *tolerations_without(const json_object *list, const json_object *removed)
{
    if (doc_is_empty(removed) || doc_is_empty(list)) {
        return doc_share(doc_array(list));
    }
    json_object *left = doc_array_new();

    doc_append_all(left, list);
    DOC_EACH_ITEM (item, removed) {
        for (size_t i = doc_count(left); i-- > 0;) {
            const json_object *each = doc_item(left, i);

            if (text_equal(doc_string_at(each, "key"), doc_string_at(item.value, "key")) &&
                unordered_items_equal(each, item.value)) {
                json_object_array_del_idx(left, i, 1);
                break;
            }
        }
    }
    return left;
}

json_object *tolerations_indexed_new(const json_object *list)
{
    if (doc_count(list) <= FEW_TOLERATIONS) {
        return doc_share(list);
    }
    AUTO_JSON json_object *by_key = doc_object_new();
    const json_object *keyless = doc_ensure_array(by_key, "");

    DOC_EACH_ITEM (item, list) {
        const char *key = text_or(doc_string_at(item.value, "key"), "");

        if (doc_at(by_key, key) == NULL) {
            doc_append_all(doc_ensure_array(by_key, key), keyless);
        }
        if (key[0] != '\0') {
            doc_append(doc_at(by_key, key), doc_share(item.value));
            continue;
        }
        if (doc_count(keyless) == FEW_TOLERATIONS) {
            return doc_share(list);
        }
        DOC_EACH_MEMBER (each, by_key) {
            doc_append(each.value, doc_share(item.value));
        }
    }
    return STEAL(by_key);
}

const json_object *tolerations_for_key(const json_object *tolerations, const char *key)
{
    const json_object *for_key = doc_at(tolerations, key);

    return for_key != NULL           ? for_key
           : doc_object(tolerations) ? doc_at(tolerations, "")
                                     : tolerations;
}

bool catch_all_is(const json_object *toleration)
{
    return text_is_empty(doc_string_at(toleration, "key")) &&
           text_equal(doc_string_at(toleration, "operator"), "Exists") &&
           text_is_empty(doc_string_at(toleration, "effect")) &&
           doc_at(toleration, "tolerationSeconds") == NULL;
}

bool catch_all_in(const json_object *tolerations)
{
    DOC_EACH_ITEM (item, tolerations) {
        if (catch_all_is(item.value)) {
            return true;
        }
    }
    return false;
}

json_object *catch_all_new(void)
{
    return toleration_new(NULL, NULL, NULL);
}
