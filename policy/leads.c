#include "policy/leads.h"

#include <string.h>

#include "base/text.h"
#include "model/object.h"
#include "policy/index.h"
#include "policy/ties.h"

enum {
    MOST_KINDS_WITH_GUESSES = 100
};

static const struct shape metadata[] = {
    {"annotations", SHAPE({"kubectl.kubernetes.io/last*", skim_drop}, {"*", NULL})},
    {"managedFields",
     SHAPE({"manager", NULL},
           {"fieldsV1", SHAPE({"f:spec", SHAPE({"f:selector", SHAPE({"*", skim_drop})})})})},
    {"*", NULL},
    {0},
};

const struct shape leads_child_shape[] = {
    {"metadata", metadata},
    {"spec", NULL},
    {"data", NULL},
    {"imagePullSecrets", NULL},
    {"status", SHAPE({"phase", NULL}, {"conditions", SHAPE({"type", NULL}, {"status", NULL})})},
    {0},
};

const char *leads_child_selector(const struct kind *kind)
{
    return kind_is(kind, KIND_POD) ? "!pod-template-hash,!controller-revision-hash,!job-name"
                                   : NULL;
}

bool leads_group_has_owners(const char *group)
{
    return api_group_is_custom(text_or(group, "")) && !text_equal(group, OLM_GROUP) &&
           !text_equal(group, OWN_GROUP);
}

bool leads_hang_on(const char *term)
{
    return text_starts_with(term, OWNED_TERMS) || ties_is_childs_term(term);
}

struct gathering {
    struct table named; /* from the key of each kind to one term that names it */
    struct table topics;
};

static void gather(void *context, const char *term)
{
    struct gathering *gathering = context;

    if (text_starts_with(term, OWNED_TERMS)) {
        AUTO_FREE char *parts = text_copy(term + strlen(OWNED_TERMS));
        struct object_key owner = key_split(parts);
        AUTO_FREE char *kind = key_print_kind(&owner);

        if (leads_group_has_owners(owner.group) && !table_has(&gathering->named, kind)) {
            table_put(&gathering->named, kind, text_copy(term));
        }
    } else {
        ties_add_topic(term, &gathering->topics);
    }
}

/* In the version that a reference has, since that is the one that the operator reads. */
static void add_named(struct store *store, struct gathering *gathering, json_object *found)
{
    store_each_term(store, gather, gathering);
    TABLE_EACH (row, &gathering->named) {
        AUTO_JSON json_object *some =
            doc_at(found, row.key) == NULL
                ? store_list_new(store, &(struct list_query){.term = row.value, .most = 1})
                : NULL;
        const char *api_version = doc_string_at(object_controller(doc_item(some, 0)), "apiVersion");

        if (api_version != NULL) {
            doc_set_string(found, row.key, api_version_split(api_version).version);
        }
    }
    table_done(&gathering->named);
}

json_object *leads_owner_kinds_new(struct store *store, struct store *children,
                                   const json_object *served)
{
    struct gathering gathering = {0};
    json_object *found = doc_object_new();

    for (size_t i = 0; i < 2; i++) {
        gathering.named.free_value = free;
        add_named(i == 0 ? store : children, &gathering, found);
    }
    DOC_EACH_MEMBER (version, served) {
        AUTO_FREE char *parts = text_copy(version.key);
        struct object_key kind = key_split(parts);

        if (doc_count(found) < MOST_KINDS_WITH_GUESSES && doc_at(found, version.key) == NULL &&
            !text_is_empty(kind.kind) && leads_group_has_owners(kind.group) &&
            ties_may_lead_to(&gathering.topics, kind.group, kind.kind)) {
            doc_set_string(found, version.key, doc_string(version.value));
        }
    }
    table_done(&gathering.topics);
    return found;
}
