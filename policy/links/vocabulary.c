#include "policy/links/vocabulary.h"

#include <string.h>
#include <strings.h>

#include "model/kind.h"

#define LIST(...) ((const char *const[]){__VA_ARGS__, NULL})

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
    return words_among(words, LIST("backup", "bootstrap", "build", "cleanup", "cron", "cronjob",
                                   "drain", "hook", "import", "job", "maintenance", "migration",
                                   "restore", "task", "test", "upgrade")) != 0;
}

static bool is_only(const struct words *words, const char *word)
{
    return words->count > 0 && words_among(words, LIST(word)) == words_all(words);
}

bool vocabulary_is_configuration(const struct words *words)
{
    return is_only(words, "config") || is_only(words, "configuration");
}

bool vocabulary_is_node(const struct words *words)
{
    return is_only(words, "node") || is_only(words, "host");
}

bool vocabulary_is_general_entry(const struct words *words)
{
    return is_only(words, "all") || is_only(words, "main");
}

struct kind_hint vocabulary_kind_hint(const struct words *words)
{
    /* "Workloads" are what runs beside users' pods on each node, and "infra" is the rest. */
    bool is_per_node = is_only(words, "workload") || is_only(words, "node");
    bool is_central = words_among(words, LIST("infra", "controlplane")) != 0;
    struct kind_hint hint = {.is_loose = is_only(words, "workload")};

    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        struct words name = words_of(kind->name);

        if (kind_is(kind, KIND_WORKLOAD) &&
            (words_find(words, &name, 0, name.count) != 0 ||
             (kind_is(kind, KIND_PER_NODE) ? is_per_node : is_central))) {
            hint.kinds |= 1U << kind_index(kind);
        }
    }
    return hint;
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

bool vocabulary_is_off(const json_object *map)
{
    const char *management = text_or(doc_string_at(map, "managementState"), "managed");

    return says_any(map, LIST("enabled", "enable", "deploy", "install", "create"), false) ||
           says_any(
               map,
               LIST("disabled", "disable", "paused", "pause", "suspend", "suspended", "unmanaged"),
               true) ||
           strcasecmp(management, "unmanaged") == 0 || strcasecmp(management, "removed") == 0;
}

static bool is_pause(const char *key, const char *value)
{
    const char *slash = strrchr(key, '/');
    struct words words = words_of(slash != NULL ? slash + 1 : key);
    word_set topic = words_among(&words, LIST("reconcile", "reconciliation", "reconciling"));
    word_set on = words_among(&words, LIST("enabled", "enable", "managed"));
    word_set off = words_among(&words, LIST("disabled", "disable", "paused", "pause", "suspend",
                                            "suspended", "unmanaged"));

    /* With any other word, as in "disable-metrics", it is about something else. */
    return words.count > 0 && (topic | on | off) == words_all(&words) &&
           strcasecmp(value, off != 0 ? "true" : "false") == 0;
}

bool vocabulary_marks_pause(const json_object *marks)
{
    DOC_EACH_MEMBER (mark, marks) {
        if (is_pause(mark.key, text_or(doc_string(mark.value), ""))) {
            return true;
        }
    }
    return false;
}
