#include "policy/rules/rollout/reloaders.h"

#include <string.h>

#include "model/image.h"

#define STAKATER "reloader.stakater.com/"

const struct shape reloaders_annotations_shape[] = {{STAKATER "*", NULL}, {0}};

static bool has_reload_flag(const json_object *words)
{
    static const char *const flags[] = {"-*reload*", "-*watch*config*", "-*watch*dir*",
                                        "-*volume-dir", NULL};

    DOC_EACH_ITEM (word, words) {
        const char *text = text_or(doc_string(word.value), "");
        AUTO_FREE char *flag = text_format("%.*s", (int)strcspn(text, "="), text);

        if (text_matches_any(flags, flag) && !text_ends_with(text, "=false") &&
            strstr(flag, "preload") == NULL) {
            return true;
        }
    }
    return false;
}

bool reloaders_is_watcher(const struct container *container)
{
    static const char *const names[] = {"reload*",        "*-reload*",     "*configreload*",
                                        "*config*watch*", "*k8s-sidecar*", NULL};
    struct image image = image_parse(doc_string_at(container->value, "image"));
    const char *slash = strrchr(image.repository, '/');

    return container_keeps_running(container) &&
           (text_matches_any(names, container->name) ||
            text_matches_any(names, slash != NULL ? slash + 1 : image.repository) ||
            has_reload_flag(doc_at(container->value, "command")) ||
            has_reload_flag(doc_at(container->value, "args")));
}

/* Reloader reads the pod template's where the workload has none. */
static const char *setting(const struct kind *kind, const json_object *workload, const char *prefix,
                           const char *name)
{
    AUTO_FREE char *key = text_format("%s" STAKATER "%s", prefix, name);

    return text_or(object_annotation(workload, key),
                   object_annotation(kind_template(kind, workload), key));
}

/* Its names are regular expressions, of which we know only ".*". */
static bool lists(const char *names, const char *name)
{
    AUTO_FREE char *words = text_copy(names);

    for (char *any = words; any != NULL && (any = strstr(any, ".*")) != NULL;) {
        *any = '*';
    }
    for (char *rest = words; rest != NULL;) {
        if (text_matches(strsep(&rest, IGNORE_SEPARATORS), name)) {
            return true;
        }
    }
    return false;
}

bool reloaders_roll_for(const struct kind *kind, const json_object *workload, const char *title,
                        const json_object *source)
{
    bool is_secret = text_starts_with(title, "Secret/");
    const char *prefix = is_secret ? "secret." : "configmap.";
    const char *name = strchr(title, '/') + 1;

    if (text_equal(object_annotation(source, STAKATER "ignore"), "true") ||
        lists(setting(kind, workload, is_secret ? "secrets.exclude." : "configmaps.exclude.",
                      "reload"),
              name)) {
        return false;
    }
    return text_equal(setting(kind, workload, "", "auto"), "true") ||
           text_equal(setting(kind, workload, prefix, "auto"), "true") ||
           lists(setting(kind, workload, prefix, "reload"), name) ||
           (text_equal(setting(kind, workload, "", "search"), "true") &&
            text_equal(object_annotation(source, STAKATER "match"), "true"));
}
