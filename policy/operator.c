#include "policy/operator.h"

#include "base/words.h"

static char *qualified_name_new(const json_object *deployment)
{
    return text_format("%s/%s", text_or(object_namespace(deployment), ""), object_name(deployment));
}

static bool has_name(const struct profile *profile, const char *qualified)
{
    return names_match(&profile->operator_deployments, strchr(qualified, '/') + 1) ||
           names_match(&profile->operator_deployments, qualified);
}

bool operator_is_named_by(const struct profile *profile, const json_object *deployment)
{
    AUTO_FREE char *qualified = qualified_name_new(deployment);

    return has_name(profile, qualified);
}

const char *operator_olm_owner(const json_object *deployment)
{
    DOC_EACH_ITEM (reference, object_owners(deployment)) {
        if (text_equal(doc_string_at(reference.value, "kind"), "ClusterServiceVersion")) {
            return doc_string_at(reference.value, "name");
        }
    }
    return object_label(deployment, "olm.owner");
}

bool operator_is(const struct config *config, const json_object *deployment)
{
    AUTO_FREE char *qualified = qualified_name_new(deployment);

    ARRAY_EACH (profile, config->profiles, config->profile_count) {
        if (has_name(profile, qualified)) {
            return true;
        }
    }
    return operator_olm_owner(deployment) != NULL;
}

bool operator_is_named_like_one(const char *name)
{
    struct words words = words_of(name);

    word_set title = words_among(&words, DOC_PATH("operator", "controllermanager"));
    word_set filler = words_among(&words, DOC_PATH("manager", "controller", "cluster", "role",
                                                   "clusterrole", "leader", "election", "system"));
    word_set rest = words_all(&words) & ~(title | filler | words_numbers(&words));

    /* No other word follows the title, as "grafana" does in a release that is named after one. */
    return title > rest;
}
