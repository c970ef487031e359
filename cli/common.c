#include "cli/common.h"

#include <sys/resource.h>

#include "base/yaml/reader.h"
#include "policy/config/chart_values.h"
#include "policy/config/rule_choice.h"
#include "policy/rules/table.h"

bool common_read_config(const struct arguments *arguments, json_object **out, struct error *err)
{
    const char *path = arguments_string(arguments, "config");
    AUTO_JSON json_object *doc = NULL;
    const json_object *config = NULL;

    if (path != NULL && !yaml_read_file(path, &doc, err)) {
        return false;
    }
    if (!chart_values_unwrap(doc, &config, err)) {
        return error_wrap(err, "%s", path);
    }
    *out = doc_share(config);
    return true;
}

bool common_load_config(const struct arguments *arguments, struct config **out, struct error *err)
{
    const char *path = arguments_string(arguments, "config");
    AUTO_JSON json_object *doc = NULL;

    if (!common_read_config(arguments, &doc, err)) {
        return false;
    }
    if (!config_parse(doc, all_rules, out, err)) {
        return error_wrap(err, "%s", text_or(path, "the defaults"));
    }
    return rule_choice_apply(arguments_list(arguments, "rule"), *out, err) ||
           error_wrap(err, "--rule");
}

bool common_connect(const struct arguments *arguments, struct kube_client **out, struct error *err)
{
    struct kube_options options = {
        .kubeconfig = arguments_string(arguments, "kubeconfig"),
        .context = arguments_string(arguments, "context"),
    };

    return kube_client_new(&options, out, err);
}

void common_allow_many_files(void)
{
    struct rlimit files;

    if (getrlimit(RLIMIT_NOFILE, &files) == 0) {
        files.rlim_cur = files.rlim_max;
        setrlimit(RLIMIT_NOFILE, &files);
    }
}
