#include "policy/rules/rollout/uses.h"

#include <string.h>

#include "policy/owner.h"

struct gathering {
    json_object *uses;
    const char *excluded;
    bool copies; /* a container takes the value once, as it starts */
};

bool uses_are_followed(const struct subject *subject)
{
    const char *choice = object_annotation(subject->object, ROLLOUT_OPT_IN_ANNOTATION);
    AUTO_OWNER struct owner owner = owner_identify(subject);

    return kind_rolls(subject->kind) &&
           (text_equal(choice, "true") ||
            (!text_equal(choice, "false") &&
             (owner.state != OWNER_NONE || subject->guessed_owner != NULL)));
}

/* Each word is a name or kind/name, as kubectl writes them, and the name may hold *. */
static bool is_excluded(const char *excluded, const char *kind, const char *name)
{
    AUTO_FREE char *words = text_copy(excluded);

    for (char *rest = words; rest != NULL;) {
        char *word = strsep(&rest, IGNORE_SEPARATORS);
        const char *word_kind = strchr(word, '/') != NULL ? strsep(&word, "/") : kind;

        if (strcasecmp(word_kind, kind) == 0 && text_matches(word, name)) {
            return true;
        }
    }
    return false;
}

static void add_key(json_object *use, const char *key, bool required)
{
    json_object *keys = doc_ensure_object(use, "keys");

    if (key != NULL) {
        doc_set_bool(keys, key, required || doc_true_at(keys, key));
    }
}

/* A source names its object, and then one key, some items, or nothing, which means all. */
static void add(const struct gathering *gathering, const char *kind, const json_object *source)
{
    const char *name = text_or(doc_string_at(source, "name"), doc_string_at(source, "secretName"));
    bool required = !doc_true_at(source, "optional");

    if (text_is_empty(name) || is_excluded(gathering->excluded, kind, name)) {
        return;
    }
    AUTO_FREE char *title = text_format("%s/%s", kind, name);
    json_object *use = doc_ensure_object(gathering->uses, title);

    doc_set_bool(use, "required", required || doc_true_at(use, "required"));
    doc_set_bool(use, "all",
                 (doc_at(source, "key") == NULL && doc_is_empty(doc_at(source, "items"))) ||
                     doc_true_at(use, "all"));
    doc_set_bool(use, gathering->copies ? "copied" : "mounted", true);
    add_key(use, doc_string_at(source, "key"), required);
    DOC_EACH_ITEM (item, doc_at(source, "items")) {
        add_key(use, doc_string_at(item.value, "key"), required);
    }
}

static void add_both(const struct gathering *gathering, const json_object *parent,
                     const char *config_map_key, const char *secret_key)
{
    add(gathering, "ConfigMap", doc_at(parent, config_map_key));
    add(gathering, "Secret", doc_at(parent, secret_key));
}

struct mounts {
    bool by_sub_path;
    bool by_watcher;
};

static struct mounts mounts_of(const json_object *pod, const json_object *volume)
{
    struct mounts mounts = {0};

    for (struct container each = {.pod = pod}; container_next(&each);) {
        DOC_EACH_ITEM (mount, doc_at(each.value, "volumeMounts")) {
            if (doc_equal(doc_at(mount.value, "name"), doc_at(volume, "name"))) {
                mounts.by_sub_path |=
                    !text_is_empty(text_or(doc_string_at(mount.value, "subPath"),
                                           doc_string_at(mount.value, "subPathExpr")));
                mounts.by_watcher |= reloaders_is_watcher(&each);
            }
        }
    }
    return mounts;
}

json_object *uses_new(const struct kind *kind, const json_object *workload)
{
    const json_object *pod = kind_pod(kind, workload);
    struct gathering gathering = {
        doc_object_new(), .excluded = object_annotation(workload, ROLLOUT_EXCLUDE_ANNOTATION)};

    DOC_EACH_ITEM (volume, doc_at(pod, "volumes")) {
        struct mounts mounts = mounts_of(pod, volume.value);

        if (mounts.by_watcher && !mounts.by_sub_path) {
            continue;
        }
        gathering.copies = mounts.by_sub_path;
        add_both(&gathering, volume.value, "configMap", "secret");
        DOC_EACH_ITEM (source, doc_at(volume.value, "projected", "sources")) {
            add_both(&gathering, source.value, "configMap", "secret");
        }
    }
    gathering.copies = true;
    for (struct container each = {.pod = pod}; container_next(&each);) {
        DOC_EACH_ITEM (variable, doc_at(each.value, "env")) {
            add_both(&gathering, doc_at(variable.value, "valueFrom"), "configMapKeyRef",
                     "secretKeyRef");
        }
        DOC_EACH_ITEM (source, doc_at(each.value, "envFrom")) {
            add_both(&gathering, source.value, "configMapRef", "secretRef");
        }
    }
    return gathering.uses;
}
