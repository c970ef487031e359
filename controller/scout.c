#include "controller/scout.h"

#include <string.h>

#include "base/clock.h"
#include "base/text.h"
#include "model/object.h"
#include "policy/fields.h"
#include "policy/index.h"
#include "policy/leads.h"
#include "state/state.h"

#define CHILD_ROOM_BYTES (16 * MIB)
#define OWN_TERMS "is/"

enum {
    POLL_MS = 100,
    REST_MS = 1000,  /* and as much again for each idle kind */
    REST_SHARE = 20, /* plus this many times as long as the survey took */
    DISCOVERY_LAG_MS = 2000,
    RETRY_MS = 60 * 1000,
    REFRESH_MS = 10 * 60 * 1000, /* where CRDs cannot be watched */
    IDLE_KINDS_A_RETRY = 10,
};

static const struct object_key crds = {CRD_GROUP, "v1", .kind = CRD_KIND};

/* For owners, whose children they are, and for the workloads that use them. */
static const struct shape config_map_shape[] = {
    {"metadata",
     SHAPE({"annotations", SHAPE({"kubectl.kubernetes.io/last*", skim_drop}, {"*", NULL})},
           {"managedFields", object_write_times_shape}, {"*", NULL})},
    {"data", NULL},
    {"binaryData", NULL},
    {0},
};

struct scout scout_over(struct cache *cache)
{
    struct store_options options = {index_child_terms_new, .changes = cache->changes,
                                    .room_bytes = CHILD_ROOM_BYTES, .needs_terms = true};

    return (struct scout){cache, .children = cache_new(cache->client, options)};
}

void scout_done(struct scout *scout)
{
    cache_free(scout->children);
    json_object_put(scout->served);
    table_done(&scout->sought);
    table_done(&scout->idle);
}

char *scout_own_term_new(const char *key)
{
    return text_format(OWN_TERMS "%s", key);
}

json_object *scout_terms_new(const void *config, const json_object *object)
{
    json_object *terms = index_terms_new(config, object);

    if (leads_group_has_owners(object_api(object).group)) {
        AUTO_FREE char *key = key_print_of(object);

        index_add(terms, scout_own_term_new(key));
    }
    return terms;
}

const char *scout_note_change(struct scout *scout, const struct object_key *key)
{
    const char *term = key_is_of(key, OWN_GROUP, INDEX_KIND) ? text_or(key->name, "") : "";
    bool is_of_owner = text_starts_with(term, OWN_TERMS);

    if (key_is_of(key, CRD_GROUP, CRD_KIND)) {
        scout->have_crds_changed |= key->name != NULL;
        scout->discovery_ms = clock_earlier(scout->discovery_ms, clock_now_ms() + DISCOVERY_LAG_MS);
        scout->next_ms = clock_earlier(scout->next_ms, scout->discovery_ms);
    } else if (leads_hang_on(term) || (is_of_owner && !scout->wants_children)) {
        scout->next_ms = clock_earlier(scout->next_ms, scout->rested_ms);
    }
    scout->wants_children |= is_of_owner;
    return is_of_owner ? term + strlen(OWN_TERMS) : NULL;
}

struct watch_state scout_follow(struct scout *scout, const struct object_key *key)
{
    return cache_follow(scout->cache, &(struct followed){cache_collection_of(key), FOLLOW_OUTLINES,
                                                         .list.shape = fields_for_audited_owner});
}

static void discover(struct scout *scout)
{
    json_object *served = NULL;
    bool are_watched = cache_follow_changes(scout->cache, &crds);
    bool works = kube_custom_kinds(scout->cache->client, kube_deadline_ms(), &served,
                                   &(struct error){0}) == KUBE_OK;

    if (works) {
        json_object_put(scout->served);
        scout->served = served;
    }
    /* Discovery may be well behind a CRD that has just changed. */
    bool is_sure = works && !scout->have_crds_changed;
    scout->have_crds_changed = false;
    scout->discovery_ms =
        is_sure && are_watched ? INT64_MAX : clock_now_ms() + (is_sure ? REFRESH_MS : RETRY_MS);
}

const struct shape *scout_child_shape(const struct kind *kind)
{
    return text_equal(kind->name, "ConfigMap") ? config_map_shape : leads_child_shape;
}

struct watch_state scout_follow_child(struct scout *scout, const struct kind *kind)
{
    struct followed followed = {kind_key(kind, NULL, NULL),
                                FOLLOW_OUTLINES,
                                {.shape = scout_child_shape(kind),
                                 .label_selector = leads_child_selector(kind),
                                 /* In etcd, the API server would decode every pod to find a few. */
                                 .may_lag = kind_is(kind, KIND_POD)},
                                .if_unread =
                                    "list a kind of child, so owners are judged without it"};

    if (followed.list.shape == config_map_shape) {
        followed.following = FOLLOW_INDEXED;
        followed.list.label_selector = "!" STATE_LABEL;
    }
    return cache_follow(scout->children, &followed);
}

/* Returns whether they are listed. Bare pods come first, since their owner may have no workload. */
static bool follow_children(struct scout *scout)
{
    bool are_listed = true;

    for (const struct kind *kind = child_kinds; kind->name != NULL; kind++) {
        if (scout->wants_children || (kind_is(kind, KIND_POD) && !doc_is_empty(scout->served))) {
            are_listed &= !scout_follow_child(scout, kind).is_coming;
        }
    }
    return are_listed;
}

/* One that fails may do so for good, as with a broken conversion webhook. */
static bool are_owners_listed(struct scout *scout)
{
    TABLE_EACH (row, &scout->sought) {
        AUTO_FREE char *parts = text_copy(row.key);
        struct object_key kind = key_split(parts);
        struct watch_state state = cache_state(scout->cache, &kind, NULL);

        if (state.is_coming && !state.is_failing) {
            return false;
        }
    }
    return true;
}

static bool note_one(void *has_one, json_object *object)
{
    *(bool *)has_one = object != NULL;
    return false;
}

static bool has_objects(struct scout *scout, const struct object_key *kind, int64_t deadline_ms)
{
    bool has_one = false;
    struct kube_list list = {.metadata_only = true,
                             .page_items = 1,
                             .deadline_ms = deadline_ms,
                             .visit = note_one,
                             .context = &has_one};

    kube_list(scout->cache->client, kind, &list, NULL, &(struct error){0});
    return has_one;
}

/* Returns whether it found no kind that is new. */
static bool seek_owners(struct scout *scout)
{
    AUTO_JSON json_object *wanted =
        leads_owner_kinds_new(scout->cache->store, scout->children->store, scout->served);
    AUTO(table_done) struct table before = scout->sought;
    int64_t deadline_ms = kube_deadline_ms();
    bool is_as_before = true;

    scout->sought = (struct table){0};
    DOC_EACH_MEMBER (version, wanted) {
        AUTO_FREE char *parts = text_copy(version.key);
        struct object_key kind = key_split(parts);
        struct watch_state state = cache_state(scout->cache, &kind, NULL);

        kind.version = doc_string(version.value);
        if (!state.is_followed &&
            (table_has(&scout->idle, version.key) || !has_objects(scout, &kind, deadline_ms))) {
            table_put(&scout->idle, version.key, NULL);
        } else if (!state.is_forbidden && (state.is_served || !state.is_readable)) {
            scout_follow(scout, &kind);
            table_put(&scout->sought, version.key, NULL);
            is_as_before &= table_has(&before, version.key);
        }
    }
    return is_as_before;
}

void scout_survey(struct scout *scout)
{
    int64_t started_ms = clock_now_ms();

    if (started_ms < scout->next_ms) {
        return;
    }
    if (started_ms >= scout->discovery_ms) {
        discover(scout);
    }
    if (scout->is_settled) {
        table_done(&scout->idle);
    }
    /* Each list may lead to more, so the leads are read only after all have ended. */
    bool has_workloads = cache_coming_kind(scout->cache, KIND_WORKLOAD) == NULL;
    bool is_settled =
        has_workloads && follow_children(scout) && are_owners_listed(scout) && seek_owners(scout);
    bool has_children = is_settled && scout->wants_children;
    int64_t now_ms = clock_now_ms();
    int64_t idle = (int64_t)table_count(&scout->idle);

    if (is_settled > scout->has_owners || has_children > scout->has_children) {
        changes_note(scout->cache->changes, SCOUT_KEY, NULL);
    }
    scout->is_settled = is_settled;
    scout->has_owners |= is_settled;
    scout->has_children = has_children;
    scout->rested_ms =
        now_ms + REST_MS * (1 + idle) + clock_earlier(REST_SHARE * (now_ms - started_ms), RETRY_MS);
    scout->next_ms = is_settled ? scout->discovery_ms : now_ms + POLL_MS;
    if (idle > 0) {
        scout->next_ms =
            clock_earlier(scout->next_ms, now_ms + RETRY_MS * (1 + idle / IDLE_KINDS_A_RETRY));
    }
}
