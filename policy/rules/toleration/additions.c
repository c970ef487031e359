#include "policy/rules/toleration/additions.h"

#include <string.h>

#include "base/json/build.h"
#include "model/tolerations.h"
#include "model/unordered.h"

/* A list of additions in the making. */
struct draft {
    const struct additions_request *request;
    json_object *additions;
    const json_object *conceded; /* unfit nodes that these tolerations reach need not be avoided */
};

static bool wants_every_taint(const struct toleration_options *options)
{
    bool star = !options->taints.given;

    for (size_t i = 0; i < options->taints.count; i++) {
        if (options->taints.patterns[i][0] == '!') {
            return false;
        }
        star |= text_equal(options->taints.patterns[i], "*");
    }
    return star;
}

static bool wants_key(const struct toleration_options *options, const char *key)
{
    return wants_every_taint(options) ||
           (!text_is_empty(key) && names_match(&options->taints, key));
}

json_object *additions_placed_new(const json_object *own, const json_object *additions)
{
    json_object *list = doc_array_new();
    bool placed = false;

    DOC_EACH_ITEM (item, own) {
        if (!placed && toleration_is_timed(item.value)) {
            doc_append_all(list, additions);
            placed = true;
        }
        doc_append(list, doc_share(item.value));
    }
    doc_append_all(list, placed ? NULL : additions);
    return list;
}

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

bool additions_are_needless(const json_object *own)
{
    bool timed_first = false;

    DOC_EACH_ITEM (item, own) {
        if (catch_all_is(item.value)) {
            return !timed_first;
        }
        timed_first |= toleration_is_timed(item.value);
    }
    return false;
}

/* The first taint that keeps the pod from such nodes, and will not pass by itself; or NULL. */
static const struct taint *lasting_obstacle(const json_object *pod_spec,
                                            const json_object *tolerations,
                                            const struct node_class *class)
{
    for (size_t i = 0; i < class->taint_count; i++) {
        const struct taint *taint = &class->taints[i];

        if (!scheduling_tolerates_taint(pod_spec, tolerations, taint) && !taint_is_passing(taint)) {
            return taint;
        }
    }
    return NULL;
}

/* Why the pod must stay off such nodes, which its own tolerations do not reach; or NULL. */
static const char *reason_to_avoid(const struct additions_request *request,
                                   const struct node_class *class)
{
    const char *unfitness = request->options->unfit_nodes == UNFIT_AVOID
                                ? scheduling_unfitness(request->pod_spec, class)
                                : NULL;

    if (unfitness != NULL) {
        return lasting_obstacle(request->pod_spec, request->own, class) != NULL ? unfitness : NULL;
    }
    for (size_t i = 0; i < class->taint_count; i++) {
        const struct taint *taint = &class->taints[i];

        if (!wants_key(request->options, taint->key) && !taint_is_passing(taint) &&
            !scheduling_tolerates_taint(request->pod_spec, request->own, taint)) {
            return taint->key;
        }
    }
    return NULL;
}

/* Adds them unless that would bring the pod to a node that it must stay off. */
static bool try_adding(struct draft *draft, const json_object *more)
{
    const struct additions_request *request = draft->request;
    size_t count_before = doc_count(draft->additions);

    AUTO_JSON json_object *so_far = additions_placed_new(request->own, draft->additions);
    const json_object *conceded = draft->conceded != NULL ? draft->conceded : so_far;

    doc_append_all(draft->additions, more);
    AUTO_JSON json_object *all = additions_placed_new(request->own, draft->additions);
    bool harms = doc_count(draft->additions) > MOST_TOLERATIONS;
    for (size_t i = 0; i < request->nodes->count && !harms; i++) {
        const struct node_class *class = request->nodes->groups[i].class;

        harms = reason_to_avoid(request, class) != NULL &&
                lasting_obstacle(request->pod_spec, all, class) == NULL &&
                lasting_obstacle(request->pod_spec, conceded, class) != NULL;
    }
    if (harms) {
        json_object_array_del_idx(draft->additions, count_before, doc_count(more));
    }
    return !harms;
}

/* True too if it has that one already. */
static bool try_one(struct draft *draft, json_object *owned_toleration)
{
    AUTO_JSON json_object *more = doc_array_new();
    AUTO_JSON json_object *present = additions_placed_new(draft->request->own, draft->additions);

    doc_append(more, owned_toleration);
    return has_effective(present, owned_toleration) || try_adding(draft, more);
}

enum precision {
    BY_KEY,
    BY_VALUE,
    BY_EFFECT,
    PRECISION_COUNT
};

/* The fewest and widest tolerations that reach these nodes and none to be avoided. There are none
 * for a node whose taints an unfit one shares. */
static void reach(struct draft *draft, const struct node_class *class)
{
    const json_object *pod_spec = draft->request->pod_spec;

    for (enum precision precision = BY_KEY; precision < PRECISION_COUNT; precision++) {
        AUTO_JSON json_object *all = additions_placed_new(draft->request->own, draft->additions);
        AUTO_JSON json_object *more = doc_array_new();

        for (size_t i = 0; i < class->taint_count; i++) {
            const struct taint *taint = &class->taints[i];

            if (!scheduling_tolerates_taint(pod_spec, all, taint) && !taint_is_passing(taint) &&
                !scheduling_tolerates_taint(pod_spec, more, taint)) {
                doc_append(more,
                           toleration_new(taint->key, precision >= BY_VALUE ? taint->value : NULL,
                                          precision >= BY_EFFECT ? taint->effect : NULL));
            }
        }
        if (doc_is_empty(more) || try_adding(draft, more)) {
            return;
        }
    }
}

/* Keeps the pod on fit nodes that it has reached, though unfit ones now share their taints. */
static void hold_on(struct draft *draft, const struct node_class *class)
{
    const struct additions_request *request = draft->request;
    AUTO_JSON json_object *before = additions_placed_new(request->own, request->earlier);
    AUTO_JSON json_object *all = additions_placed_new(request->own, draft->additions);

    if (lasting_obstacle(request->pod_spec, all, class) == NULL ||
        lasting_obstacle(request->pod_spec, before, class) != NULL) {
        return;
    }
    AUTO_JSON json_object *least = doc_array_new();
    for (size_t i = 0; i < class->taint_count; i++) {
        const struct taint *taint = &class->taints[i];

        if (!taint_is_passing(taint)) {
            doc_append(least, toleration_new(taint->key, taint->value, taint->effect));
        }
    }
    doc_append_all(least, all);
    draft->conceded = least;
    reach(draft, class);
    draft->conceded = NULL;
}

/* A timed toleration in front of one of its own that has no limit takes that one's place. */
static void lift_time_limits(struct draft *draft)
{
    DOC_EACH_ITEM (item, draft->request->own) {
        const char *key = text_or(doc_string_at(item.value, "key"), NULL);

        if (toleration_is_timed(item.value) && wants_key(draft->request->options, key)) {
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

/* Once narrowed, they stay so. Virtual nodes come and go, and each change would restart the pods.
 */
static bool may_add_catch_all(const struct additions_request *request)
{
    return wants_every_taint(request->options) && !catch_all_in(request->own) &&
           (doc_is_empty(request->earlier) || catch_all_in(request->earlier) ||
            request->options->unfit_nodes == UNFIT_IGNORE);
}

static json_object *chosen_new(const struct additions_request *request)
{
    const struct toleration_options *options = request->options;
    struct draft draft = {request, .additions = doc_array_new()};

    if (may_add_catch_all(request) && try_one(&draft, catch_all_new())) {
        return draft.additions;
    }
    DOC_EACH_ITEM (item, request->earlier) {
        if (wants_key(options, doc_string_at(item.value, "key"))) {
            try_one(&draft, doc_share(item.value));
        }
    }
    /* Unfit nodes are seldom kept away by this effect, and it covers the taints that are to come.
     */
    if (wants_every_taint(options)) {
        try_one(&draft, toleration_new(NULL, NULL, "NoExecute"));
    }
    for (size_t i = 0; i < options->taints.count; i++) {
        const char *key = options->taints.patterns[i];

        if (key[0] != '!' && strchr(key, '*') == NULL && wants_key(options, key)) {
            try_one(&draft, toleration_new(key, NULL, NULL));
        }
    }
    for (size_t i = 0; i < request->nodes->count; i++) {
        const struct node_class *class = request->nodes->groups[i].class;

        if (reason_to_avoid(request, class) == NULL) {
            reach(&draft, class);
        }
    }
    for (size_t i = 0; i < request->nodes->count && !doc_is_empty(request->earlier); i++) {
        const struct node_class *class = request->nodes->groups[i].class;

        if (reason_to_avoid(request, class) == NULL) {
            hold_on(&draft, class);
        }
    }
    lift_time_limits(&draft);
    /* Another order would be another revision. */
    if (!doc_is_empty(request->earlier) && unordered_equal(draft.additions, request->earlier)) {
        json_object_put(draft.additions);
        return additions_placed_new(NULL, request->earlier);
    }
    return draft.additions;
}

enum {
    MOST_NAMED = 6
};

/* Nodes, counted by a name for what sets them apart. The first few names are kept. */
struct tally {
    size_t total;
    size_t name_count;
    const char *names[MOST_NAMED];
    size_t counts[MOST_NAMED];
};

static void tally_add(struct tally *tally, const char *key, size_t count)
{
    const char *name = key + (text_starts_with(key, "node-role.kubernetes.io/")
                                  ? strlen("node-role.kubernetes.io/")
                                  : 0);
    size_t at = 0;

    while (at < tally->name_count && !text_equal(tally->names[at], name)) {
        at++;
    }
    tally->total += count;
    if (at == MOST_NAMED) {
        return;
    }
    tally->name_count += at == tally->name_count;
    count += tally->counts[at];
    for (; at > 0 && tally->counts[at - 1] < count; at--) {
        tally->names[at] = tally->names[at - 1];
        tally->counts[at] = tally->counts[at - 1];
    }
    tally->names[at] = name;
    tally->counts[at] = count;
}

static void tally_describe(const struct tally *tally, const char *verb, const char *adjective,
                           struct text *out)
{
    size_t named = 0;

    if (tally->total == 0) {
        return;
    }
    text_printf(out, "%s%s %zu %snode%s", out->size > 0 ? "; it " : "", verb, tally->total,
                adjective, tally->total == 1 ? "" : "s");
    for (size_t i = 0; i < tally->name_count; i++) {
        text_printf(out, "%s %zu %s", i == 0 ? ":" : ",", tally->counts[i], tally->names[i]);
        named += tally->counts[i];
    }
    if (named < tally->total) {
        text_printf(out, ", %zu others", tally->total - named);
    }
}

static char *effect_new(const struct additions_request *request, const json_object *additions)
{
    AUTO_JSON json_object *before = additions_placed_new(request->own, request->earlier);
    AUTO_JSON json_object *after = additions_placed_new(request->own, additions);
    struct tally gained = {0};
    struct tally lost = {0};
    struct tally avoided = {0};
    struct text effect = {0};

    for (size_t i = 0; i < request->nodes->count; i++) {
        const struct node_group *group = &request->nodes->groups[i];
        const struct taint *was = scheduling_obstacle(request->pod_spec, before, group->class);
        const struct taint *will = scheduling_obstacle(request->pod_spec, after, group->class);

        if (will == NULL && was != NULL) {
            tally_add(&gained, was->key, group->count);
        } else if (will != NULL && (was == NULL || !taint_is_passing(will))) {
            tally_add(was == NULL ? &lost : &avoided,
                      text_or(reason_to_avoid(request, group->class), will->key), group->count);
        }
    }
    text_append(&effect, gained.total == 0 ? "reaches no more nodes today" : "");
    tally_describe(&gained, "reaches", "more ", &effect);
    tally_describe(&lost, "leaves", "", &effect);
    tally_describe(&avoided, "keeps off", "", &effect);
    return text_steal(&effect);
}

/* Empty if there is none. */
static char *dilemma_new(const struct additions_request *request, const json_object *additions)
{
    AUTO_JSON json_object *after = additions_placed_new(request->own, additions);
    struct tally unfit = {0};
    struct tally missed = {0};
    struct text dilemma = {0};

    for (size_t i = 0; i < request->nodes->count && doc_count(additions) < MOST_TOLERATIONS; i++) {
        const struct node_group *group = &request->nodes->groups[i];
        const struct taint *obstacle = lasting_obstacle(request->pod_spec, after, group->class);
        const char *reason = reason_to_avoid(request, group->class);

        if (reason != NULL && obstacle == NULL) {
            tally_add(&unfit, reason, group->count);
        } else if (reason == NULL && obstacle != NULL) {
            tally_add(&missed, obstacle->key, group->count);
        }
    }
    text_append(&dilemma, "");
    tally_describe(&unfit, "reaches", "unfit ", &dilemma);
    tally_describe(&missed, "keeps off", "fit ", &dilemma);
    return text_steal(&dilemma);
}

/* All that the answer depends on, beside the nodes and the selection. */
static void append_question(const struct additions_request *request, struct text *out)
{
    const json_object *parts[] = {request->own, request->earlier, doc_at(request->pod_spec, "os"),
                                  doc_at(request->pod_spec, "hostNetwork")};
    const struct toleration_options *options = request->options;

    text_append(out, options->unfit_nodes == UNFIT_AVOID ? "avoid" : "ignore");
    text_append(out, options->taints.given ? " given" : "");
    for (size_t i = 0; i < options->taints.count; i++) {
        text_append_json_string(out, options->taints.patterns[i]);
    }
    for (size_t i = 0; i < ARRAY_LEN(parts); i++) {
        text_append(out, "\n");
        text_append(out, doc_is_empty(parts[i]) ? "" : doc_print(parts[i]));
    }
}

json_object *additions_new(const struct additions_request *request, struct additions_words *out)
{
    AUTO_TEXT struct text question = {0};

    if (request->nodes->locked == NULL) {
        return chosen_new(request);
    }
    append_question(request, &question);
    const char *known = node_selection_recall(request->nodes, question.data);
    if (known != NULL) {
        const char *effect = strchr(known, '\n') + 1;
        const char *dilemma = strrchr(effect, '\n') + 1;

        out->effect = text_format("%.*s", (int)(dilemma - 1 - effect), effect);
        out->dilemma = text_copy(text_or(dilemma, NULL));
        return build_tree(known);
    }
    json_object *additions = chosen_new(request);
    AUTO_FREE char *dilemma = dilemma_new(request, additions);

    out->effect = effect_new(request, additions);
    out->dilemma = text_copy(text_or(dilemma, NULL));
    AUTO_FREE char *answer = text_format("%s\n%s\n%s", doc_print(additions), out->effect, dilemma);
    node_selection_remember(request->nodes, question.data, answer);
    return additions;
}
