#include "policy/links/vocabulary.h"

#include <string.h>
#include <strings.h>

#include "model/kind.h"

static const char *const switched_off[] = {"disabled", "disable",   "paused",    "pause",
                                           "suspend",  "suspended", "unmanaged", NULL};

static const char *const switches[] = {"enabled", "enable", "deploy", "install", NULL};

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

static bool says_any(const json_object *map, const char *const *keys, bool truth)
{
    for (; *keys != NULL; keys++) {
        const json_object *value = doc_at(map, *keys);

        if (json_object_is_type(value, json_type_boolean)
                ? doc_true(value) == truth
                : strcasecmp(text_or(doc_string(value), ""), truth ? "true" : "false") == 0) {
            return true;
        }
    }
    return false;
}

static bool is_in_state(const json_object *map, const char *state)
{
    return strcasecmp(text_or(doc_string_at(map, "managementState"), ""), state) == 0;
}

bool vocabulary_is_removed(const json_object *map)
{
    return says_any(map, switches, false) || says_any(map, DOC_PATH("disabled", "disable"), true) ||
           is_in_state(map, "removed");
}

bool vocabulary_is_switched_on(const json_object *map)
{
    return says_any(map, switches, true);
}

bool vocabulary_is_off(const json_object *map)
{
    return vocabulary_is_removed(map) || says_any(map, DOC_PATH("create"), false) ||
           says_any(map, switched_off, true) || is_in_state(map, "unmanaged");
}

static bool is_pause(const char *key, const char *value)
{
    const char *slash = strrchr(key, '/');
    struct words words = words_of(slash != NULL ? slash + 1 : key);
    word_set topic = words_among(&words, DOC_PATH("reconcile", "reconciliation", "reconciling"));
    word_set on = words_among(&words, DOC_PATH("enabled", "enable", "managed"));
    word_set off = words_among(&words, switched_off);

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
