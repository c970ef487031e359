#include "policy/config/chart_values.h"

#include "base/json/pointer.h"
#include "policy/config/config.h"

/* The top of the chart's values.schema.json. No key of a config is among them. */
static const char *const chart_keys[] = {
    "affinity",
    "certificates",
    "config",
    "controller",
    "enabled",
    "extraOwners",
    "fullnameOverride",
    "global",
    "image",
    "imagePullSecrets",
    "logLevel",
    "monitoring",
    "networkPolicy",
    "nodeSelector",
    "podAnnotations",
    "podDisruptionBudget",
    "podLabels",
    "priorityClassName",
    "priorityQuota",
    "repair",
    "replicaCount",
    "resources",
    "service",
    "shutdownDelay",
    "tls",
    "tolerations",
    "topologySpreadConstraints",
    "webhooks",
    NULL,
};

static bool is_chart_key(const struct doc_member *member)
{
    /* `repair: true` is a slip in a config, since the chart wants a map there. */
    bool is_slip = text_equal(member->key, "repair") && doc_object(member->value) == NULL;

    return text_equal(member->key, text_nearest(member->key, chart_keys)) && !is_slip;
}

bool chart_values_unwrap(const json_object *doc, const json_object **config, struct error *err)
{
    bool has_config = doc_object(doc) != NULL && json_object_object_get_ex(doc, "config", NULL);
    bool has_chart_key = false;
    const char *own_key = NULL;
    const char *unknown_key = NULL;

    DOC_EACH_MEMBER (member, doc) {
        has_chart_key |= is_chart_key(&member);
        own_key = config_has_key(member.key) ? member.key : own_key;
        unknown_key = is_chart_key(&member) ? unknown_key : member.key;
    }
    if (!has_config && (!has_chart_key || own_key != NULL)) {
        *config = doc;
        return true;
    }
    /* Beside `config` it may be a newer chart's key. Without, it may be `config` misspelt. */
    const char *fault = has_config ? own_key : unknown_key;
    if (fault == NULL) {
        *config = doc_at(doc, "config");
        return true;
    }
    AUTO_FREE char *pointer = pointer_join("", fault);
    if (has_config) {
        error_write(err, "in the chart's values, this key belongs under config");
    } else {
        error_write(err, "unknown key; the nearest in the chart's values is \"%s\"",
                    text_nearest(fault, chart_keys));
    }
    return setting_blame(doc, pointer, err);
}
