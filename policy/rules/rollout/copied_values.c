#include "policy/rules/rollout/copied_values.h"

#include <string.h>

#include "base/clock.h"
#include "policy/rules/rollout/stale_pods.h"
#include "policy/rules/rollout/uses.h"

static const struct shape writes_shape[] = {
    {"metadata",
     SHAPE({"resourceVersion", NULL}, {"annotations", reloaders_annotations_shape},
           {"managedFields", SHAPE({"time", NULL}, {"fieldsV1", SHAPE({"f:data", NULL})})})},
    {0},
};

/* By the managers that hold a key in use. */
static time_t last_write(const json_object *config_map, const json_object *use)
{
    time_t latest = 0;
    time_t written = 0;

    DOC_EACH_ITEM (entry, doc_at(config_map, "metadata", "managedFields")) {
        DOC_EACH_MEMBER (key, doc_at(entry.value, "fieldsV1", "f:data")) {
            if (text_starts_with(key.key, "f:") &&
                (doc_true_at(use, "all") || doc_at(use, "keys", key.key + 2) != NULL) &&
                clock_parse(doc_string_at(entry.value, "time"), &written) && written > latest) {
                latest = written;
            }
        }
    }
    return latest;
}

static bool report(const struct subject *subject, const char *title, const json_object *use,
                   struct findings *out)
{
    struct object_query query = {
        {"", "v1", "ConfigMap", subject->namespace, strchr(title, '/') + 1},
        writes_shape,
        .age = AGE_RECENT};
    AUTO_JSON json_object *config_map = lookup_get_new(subject->lookup, &query);
    struct stale_pods pods = {0};
    time_t created = 0;
    struct error ignored;

    clock_parse(doc_string_at(subject->object, "metadata", "creationTimestamp"), &created);
    struct moment write = {last_write(config_map, use), object_version(config_map)};
    if (write.at == 0 || write.at < created ||
        reloaders_roll_for(subject->kind, subject->object, title, config_map) ||
        !stale_pods_count(subject, write, &pods, &ignored) || pods.stale == 0) {
        return false;
    }
    struct finding *finding =
        findings_add(out, subject, FINDING_VIOLATION, TEMPLATE_PATH,
                     "%zu of its %zu pods took values from %s by env or "
                     "subPath before its last write, at %s (that "
                     "those values changed is inferred)",
                     pods.stale, pods.all, title, clock_format(write.at).text);
    finding_set_remedy(finding, "run kubectl rollout restart if they did")->basis = BASIS_INFERRED;
    return true;
}

void copied_values_check(const struct subject *subject, struct findings *out)
{
    AUTO_JSON json_object *uses =
        uses_are_followed(subject) ? uses_new(subject->kind, subject->object) : NULL;

    DOC_EACH_MEMBER (use, uses) {
        if (doc_true_at(use.value, "copied") && text_starts_with(use.key, "ConfigMap/") &&
            report(subject, use.key, use.value, out)) {
            return;
        }
    }
}
