#include "policy/links/vocabulary.h"

#include <string.h>
#include <strings.h>

#include "model/kind.h"

static const char *const filler[] = {
    "additional",   "advanced",  "affinity",   "all",        "app",           "assignment",
    "common",       "component", "compute",    "config",     "configuration", "container",
    "controlplane", "custom",    "daemonset",  "deployment", "extra",         "global",
    "infra",        "instance",  "k8s",        "kubernetes", "main",          "node",
    "operand",      "option",    "override",   "param",      "parameter",     "placement",
    "pod",          "policy",    "properties", "runtime",    "scheduling",    "setting",
    "shard",        "shared",    "spec",       "standard",   "statefulset",   "template",
    "value",        "workload",  NULL,
};

word_set vocabulary_filler(const struct words *words)
{
    return words_among(words, filler);
}

word_set vocabulary_of_kind(const struct words *words, const struct words *kind)
{
    word_set found = 0;

    for (size_t from = 0; from < kind->count; from++) {
        for (size_t to = from + 1; to <= kind->count; to++) {
            found |= words_find(words, kind, from, to);
        }
    }
    return found;
}

bool vocabulary_is_about_a_job(const struct words *words)
{
    return words_among(words, DOC_PATH("backup", "bootstrap", "build", "cleanup", "cron", "cronjob",
                                       "drain", "hook", "import", "job", "maintenance", "migration",
                                       "restore", "task", "test", "upgrade")) != 0;
}

unsigned vocabulary_kinds(const struct words *words)
{
    /* "Workloads" are what runs beside users' pods on each node, and "infra" is the rest. */
    bool is_per_node =
        words_are_all(words, DOC_PATH("workload")) || words_are_all(words, DOC_PATH("node"));
    bool is_central = words_among(words, DOC_PATH("infra", "controlplane")) != 0;
    unsigned found = 0;

    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        struct words name = words_of(kind->name);

        if (kind_is(kind, KIND_WORKLOAD) &&
            (words_find(words, &name, 0, name.count) != 0 ||
             (kind_is(kind, KIND_PER_NODE) ? is_per_node : is_central))) {
            found |= 1U << kind_index(kind);
        }
    }
    return found;
}

enum state {
    SWITCHED_ON = 1 << 0,
    REMOVED = 1 << 1,
    LEFT_ALONE = 1 << 2,
};

static const struct {
    const char *key;
    const char *value;
    enum state state;
} switches[] = {
    {"enabled", "true", SWITCHED_ON},        {"enabled", "false", REMOVED},
    {"enable", "true", SWITCHED_ON},         {"enable", "false", REMOVED},
    {"deploy", "true", SWITCHED_ON},         {"deploy", "false", REMOVED},
    {"install", "true", SWITCHED_ON},        {"install", "false", REMOVED},
    {"disabled", "true", REMOVED},           {"disable", "true", REMOVED},
    {"managementState", "removed", REMOVED}, {"managementState", "unmanaged", LEFT_ALONE},
    {"create", "false", LEFT_ALONE},         {"unmanaged", "true", LEFT_ALONE},
    {"paused", "true", LEFT_ALONE},          {"pause", "true", LEFT_ALONE},
    {"suspend", "true", LEFT_ALONE},         {"suspended", "true", LEFT_ALONE},
};

static bool is_in_state(const json_object *map, unsigned states)
{
    DOC_EACH_MEMBER (member, map) {
        const char *value = doc_string(member.value);

        if (json_object_is_type(member.value, json_type_boolean)) {
            value = doc_true(member.value) ? "true" : "false";
        }
        for (size_t i = 0; value != NULL && i < ARRAY_LEN(switches); i++) {
            if ((switches[i].state & states) != 0 && text_equal(member.key, switches[i].key) &&
                strcasecmp(value, switches[i].value) == 0) {
                return true;
            }
        }
    }
    return false;
}

bool vocabulary_is_removed(const json_object *map)
{
    return is_in_state(map, REMOVED);
}

bool vocabulary_is_switched_on(const json_object *map)
{
    return is_in_state(map, SWITCHED_ON);
}

bool vocabulary_is_off(const json_object *map)
{
    return is_in_state(map, REMOVED | LEFT_ALONE);
}

static bool is_pause(const char *key, const char *value)
{
    const char *slash = strrchr(key, '/');
    struct words words = words_of(slash != NULL ? slash + 1 : key);
    word_set topic = words_among(&words, DOC_PATH("reconcile", "reconciliation", "reconciling"));
    word_set on = words_among(&words, DOC_PATH("enabled", "enable", "managed"));
    word_set off = words_among(&words, DOC_PATH("disabled", "disable", "paused", "pause", "suspend",
                                                "suspended", "unmanaged"));

    /* With any other word, as in "disable-metrics", it is about something else. */
    return words.count > 0 && (topic | on | off) == words_all(&words) &&
           strcasecmp(value, off != 0 ? "true" : "false") == 0;
}

static bool marks_pause(const json_object *marks)
{
    DOC_EACH_MEMBER (mark, marks) {
        if (is_pause(mark.key, text_or(doc_string(mark.value), ""))) {
            return true;
        }
    }
    return false;
}

bool vocabulary_pauses(const json_object *owner)
{
    return vocabulary_is_off(doc_at(owner, "spec")) ||
           marks_pause(doc_at(owner, "metadata", "labels")) ||
           marks_pause(doc_at(owner, "metadata", "annotations"));
}
