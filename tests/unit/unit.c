#include "tests/unit/unit.h"

#include <string.h>

#include "base/yaml/reader.h"
#include "policy/rules/table.h"

json_object *unit_doc_new(const char *yaml)
{
    struct error err;
    json_object *doc = NULL;

    if (!yaml_parse(yaml, strlen(yaml), &doc, &err)) {
        fail_msg("%s: %s", yaml, err.message);
    }
    return doc;
}

struct config *unit_config_new(const char *yaml)
{
    AUTO_JSON json_object *doc = unit_doc_new(yaml);
    struct config *config = NULL;
    struct error err;

    if (!config_parse(doc, all_rules, &config, &err)) {
        fail_msg("%s", err.message);
    }
    return config;
}

size_t unit_random_below(size_t bound)
{
    static uint64_t seed = 1;

    seed = seed * 6364136223846793005 + 1442695040888963407;
    return (size_t)(seed >> 33) % bound;
}

void unit_assert_contains(const char *text, const char *part)
{
    if (text == NULL || strstr(text, part) == NULL) {
        fail_msg("expected <%s> in <%s>", part, text != NULL ? text : "(null)");
    }
}

void unit_assert_doc(const json_object *found, const char *wanted_yaml)
{
    AUTO_JSON json_object *wanted = unit_doc_new(wanted_yaml);

    if (!json_object_equal((json_object *)found, wanted)) {
        fail_msg("found %s, wanted %s", doc_print(found), doc_print(wanted));
    }
}

struct nodes *unit_nodes_get(void *nodes)
{
    return nodes;
}
