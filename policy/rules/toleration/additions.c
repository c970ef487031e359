#include "policy/rules/toleration/additions.h"

/* A list of additions in the making. */
struct draft {
    const struct terrain *terrain;
    const json_object *whitelist;
    json_object *additions;
    json_object *all; /* its own tolerations with those */
    const char *refuser;
    const json_object *conceded; /* unfit nodes that these tolerations reach need not be avoided */
};

/* Whether they have all that `wanted` tolerates, with no time limit standing in its way. */
static bool has_effective(const json_object *tolerations, const json_object *wanted)
{
    const char *key = doc_string_at(wanted, "key");
    bool may_evict = text_equal(text_or(doc_string_at(wanted, "effect"), "NoExecute"), "NoExecute");

    DOC_EACH_ITEM (item, tolerations) {
        if (toleration_covers(item.value, wanted)) {
            return true;
        }
        if (may_evict && toleration_is_timed(item.value) &&
            (text_is_empty(key) ||
             text_equal(text_or(doc_string_at(item.value, "key"), key), key))) {
            return false;
        }
    }
    return false;
}

bool additions_withstand(const json_object *tolerations, const char *effect)
{
    DOC_EACH_ITEM (item, tolerations) {
        if (toleration_is_timed(item.value) && text_equal(effect, "NoExecute")) {
            return false;
        }
        if (text_is_empty(doc_string_at(item.value, "key")) &&
            text_equal(doc_string_at(item.value, "operator"), "Exists") &&
            text_equal(text_or(doc_string_at(item.value, "effect"), effect), effect) &&
            doc_at(item.value, "tolerationSeconds") == NULL) {
            return true;
        }
    }
    return false;
}

bool additions_are_needless(const json_object *own)
{
    return additions_withstand(own, "NoExecute") && additions_withstand(own, "NoSchedule");
}

bool additions_are_whitelisted(const json_object *additions, const json_object *whitelist)
{
    DOC_EACH_ITEM (addition, additions) {
        bool allowed = doc_count(doc_array(whitelist)) == 0;

        DOC_EACH_ITEM (entry, whitelist) {
            allowed |= toleration_whitelists(entry.value, addition.value);
        }
        if (!allowed) {
            return false;
        }
    }
    return true;
}

static const char *refuser_of(const struct draft *draft, const json_object *more)
{
    DOC_EACH_ITEM (item, more) {
        const char *key = doc_string_at(item.value, "key");

        if ((draft->terrain->nodes->cluster & NODE_HOSTED) != 0 &&
            (text_is_empty(key) || text_equal(key, "CriticalAddonsOnly"))) {
            return "AKS Automatic";
        }
    }
    return additions_are_whitelisted(more, draft->whitelist)
               ? NULL
               : "the toleration whitelist of its namespace";
}

static bool bears_on(const json_object *tolerations, const struct node_class *class)
{
    ARRAY_EACH (taint, class->taints, class->taint_count) {
        if (tolerations_match(tolerations, taint)) {
            return true;
        }
    }
    return false;
}

/* `all` has `more` among them. */
static bool brings_harm(const struct draft *draft, const json_object *more, const json_object *all)
{
    const struct terrain *terrain = draft->terrain;

    for (size_t i = 0; i < terrain->nodes->count; i++) {
        const struct node_class *class = terrain->nodes->groups[i].class;

        if (terrain->standings[i] >= STANDING_WAITS && (class->traits & terrain->fenceable) == 0 &&
            bears_on(more, class) && standing_obstacle(terrain, all, class) == NULL &&
            (draft->conceded == NULL ||
             standing_obstacle(terrain, draft->conceded, class) != NULL)) {
            return true;
        }
    }
    return false;
}

/* Adds them unless that would bring the pod to a node that it must stay off. */
static bool try_adding(struct draft *draft, const json_object *more)
{
    AUTO_JSON json_object *additions = ledger_placed_new(draft->additions, more);
    AUTO_JSON json_object *all = ledger_placed_new(draft->terrain->own, additions);
    AUTO_JSON json_object *not_own = tolerations_without(more, draft->terrain->own);

    /* A twin of one of its own could not be told from that later. */
    if (doc_count(additions) > MOST_TOLERATIONS || doc_count(not_own) < doc_count(more) ||
        brings_harm(draft, more, all)) {
        return false;
    }
    const char *refuser = refuser_of(draft, more);
    if (refuser != NULL) {
        draft->refuser = refuser;
        return false;
    }
    doc_append_all(draft->additions, more);
    json_object_put(draft->all);
    draft->all = STEAL(all);
    return true;
}

/* True too if it has that one already. */
static bool try_one(struct draft *draft, json_object *owned_toleration)
{
    AUTO_JSON json_object *more = doc_array_new();

    doc_append(more, owned_toleration);
    return has_effective(draft->all, owned_toleration) || try_adding(draft, more);
}

/* The fewest and widest tolerations that reach these nodes and none to be avoided. There are none
 * for a node whose taints an unfit one shares, unless a fence tells the two apart. */
static bool reach(struct draft *draft, const struct node_class *class)
{
    for (enum precision precision = BY_KEY; precision < PRECISION_COUNT; precision++) {
        AUTO_JSON json_object *more =
            standing_lacking_new(draft->terrain, draft->all, class, precision);

        if (doc_is_empty(more) || try_adding(draft, more)) {
            return true;
        }
    }
    return false;
}

/* Keeps the pod on nodes that it has reached, though unfit ones now share their taints. */
static void hold_on(struct draft *draft, const struct node_class *class)
{
    AUTO_JSON json_object *least =
        standing_lacking_new(draft->terrain, draft->all, class, BY_EFFECT);

    doc_append_all(least, draft->all);
    draft->conceded = least;
    reach(draft, class);
    draft->conceded = NULL;
}

/* A timed toleration in front of one of its own that has no limit takes that one's place. */
static void lift_time_limits(struct draft *draft)
{
    DOC_EACH_ITEM (item, draft->terrain->own) {
        const char *key = text_or(doc_string_at(item.value, "key"), NULL);

        if (toleration_is_timed(item.value) && options_want_key(draft->terrain->options, key)) {
            bool any_value = text_equal(doc_string_at(item.value, "operator"), "Exists");
            json_object *untimed = toleration_new(
                key, any_value ? NULL : text_or(doc_string_at(item.value, "value"), ""),
                "NoExecute");

            if (toleration_compares(item.value)) {
                doc_set_string(untimed, "operator", doc_string_at(item.value, "operator"));
            }
            try_one(draft, untimed);
        }
    }
}

static bool may_have_catch_all(const struct terrain *terrain)
{
    node_traits unfenced = terrain->shunned & ~terrain->fenceable;
    bool is_asked = terrain->options->taints.given;

    if (is_asked && !options_want_every_taint(terrain->options)) {
        return false;
    }
    if (catch_all_in(terrain->earlier.tolerations)) {
        return (unfenced & terrain->earlier.fence) == 0;
    }
    /* Less stays less, since a tainted pool may have no node just now. And on a pool that comes
     * later, the pod may take another's port. */
    return unfenced == 0 && (is_asked || (doc_is_empty(terrain->earlier.tolerations) &&
                                          !needs_host_port(terrain->needs.spec)));
}

static void add_less_than_catch_all(struct draft *draft)
{
    const struct terrain *terrain = draft->terrain;
    const struct toleration_options *options = terrain->options;

    DOC_EACH_ITEM (item, terrain->earlier.tolerations) {
        bool loses_fence = terrain->is_open_to_windows && terrain->earlier.fence != 0 &&
                           doc_at(item.value, "key") == NULL;

        if (!catch_all_is(item.value) && !loses_fence &&
            (!options->taints.given ||
             options_want_key(options, doc_string_at(item.value, "key")))) {
            try_one(draft, doc_share(item.value));
        }
    }
    if ((!options->taints.given || options_want_every_taint(options)) &&
        !terrain->is_open_to_windows) {
        try_one(draft, toleration_new(NULL, NULL, "NoExecute"));
    }
    for (size_t i = 0; i < options->taints.count; i++) {
        const char *key = options->taints.patterns[i];

        if (key[0] != '!' && strchr(key, '*') == NULL && options_want_key(options, key)) {
            try_one(draft, toleration_new(key, NULL, NULL));
        }
    }
    for (size_t i = 0; i < terrain->nodes->count && doc_count(draft->additions) < MOST_TOLERATIONS;
         i++) {
        const struct node_class *class = terrain->nodes->groups[i].class;

        if ((terrain->standings[i] == STANDING_ASKED || terrain->standings[i] == STANDING_HELD) &&
            !reach(draft, class) && table_has(terrain->held, class->id)) {
            hold_on(draft, class);
        }
    }
    lift_time_limits(draft);
}

/* Only the part that these additions need. */
static node_traits fence_for(const struct draft *draft)
{
    const struct terrain *terrain = draft->terrain;
    AUTO_JSON json_object *all = tolerations_indexed_new(draft->all);
    node_traits fence =
        fence_opened_by(draft->additions, terrain->fenceable) | terrain->earlier.fence;

    for (size_t i = 0; i < terrain->nodes->count; i++) {
        const struct node_class *class = terrain->nodes->groups[i].class;

        if (terrain->standings[i] >= STANDING_WAITS &&
            standing_obstacle(terrain, all, class) == NULL) {
            fence |= class->traits;
        }
    }
    return doc_is_empty(draft->additions) ? 0 : fence & terrain->fenceable;
}

struct additions additions_choose(const struct terrain *terrain, const json_object *whitelist,
                                  const char **refuser)
{
    struct draft draft = {terrain, whitelist, .additions = doc_array_new(),
                          .all = doc_share(terrain->own)};

    if (!additions_are_needless(terrain->own) &&
        !(may_have_catch_all(terrain) && try_one(&draft, catch_all_new()))) {
        add_less_than_catch_all(&draft);
    }
    struct additions additions = {draft.additions, fence_for(&draft)};
    json_object_put(draft.all);
    *refuser = draft.refuser;
    return additions;
}
