/* The input is a config file, or the chart's values. One that is accepted must be safe to judge
 * with. */
#include "base/yaml/reader.h"
#include "policy/config/chart_values.h"
#include "policy/evaluate.h"
#include "policy/rules/table.h"
#include "tests/fuzz/fuzz.h"

static enum lookup_status get_owner(void *context, const struct object_query *query,
                                    json_object **out, struct error *why)
{
    (void)query;
    (void)why;
    *out = doc_share(context);
    return LOOKUP_FOUND;
}

static enum lookup_status list_nothing(void *context, const struct list_query *query,
                                       json_object **out, struct error *why)
{
    (void)context;
    (void)query;
    (void)why;
    *out = doc_array_new();
    return LOOKUP_FOUND;
}

static struct nodes *no_nodes(void *context)
{
    (void)context;
    return NULL;
}

static const struct lookup_source source = {get_owner, list_nothing, .nodes = no_nodes};

/* The file's first profile, on an object of each kind that it owns. */
static void judge_with(const struct config *config)
{
    static const char text[] = "{metadata: {name: agent-a, uid: u, labels: {app: agent}},"
                               " spec: {nodeSelector: {a: b}, workload: {tolerations: [{key: a}]},"
                               " template: {spec: {nodeSelector: {c: d}, tolerations: [{key: b}],"
                               " containers: [{name: agent, image: 'a:1'}]}}}}";
    const struct profile *profile = &config->profiles[0];
    AUTO_FREE char *api_version = text_format("%s/v1", text_or(profile->owner_group, "a.io"));
    AUTO_JSON json_object *object = NULL;
    struct error err = {""};

    fuzz_expect(yaml_parse(text, sizeof text - 1, &object, &err), "%s", err.message);
    object_add_owner(object, api_version, text_or(profile->owner_kind, "Agent"), "agent-a", "u");
    for (const struct kind *kind = kinds; kind->name != NULL; kind++) {
        AUTO_FINDINGS struct findings findings = {0};
        AUTO_LOOKUP struct lookup lookup = {&source, .context = object};
        struct subject subject = {
            .config = config, .kind = kind, .object = object, .lookup = &lookup};

        rules_evaluate(&subject, STAGE_AUDIT, &findings);
    }
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    AUTO_JSON json_object *doc = NULL;
    const json_object *unwrapped = NULL;
    AUTO(config_cleanup) struct config *config = NULL;
    struct error err = {""};

    if (yaml_parse((const char *)data, size, &doc, &err) &&
        chart_values_unwrap(doc, &unwrapped, &err) &&
        config_parse(unwrapped, all_rules, &config, &err)) {
        judge_with(config);
    } else {
        fuzz_expect(text_starts_with(err.message, "line "), "no line in <%s>", err.message);
    }
    return 0;
}
