#include "policy/rules/toleration/standing.h"

#include <stdlib.h>

void terrain_done(struct terrain *terrain)
{
    free(terrain->standings);
}

bool standing_is_passing(const struct terrain *terrain, const struct taint *taint)
{
    return taint->is_passing || node_selection_is_startup(terrain->nodes, taint);
}

bool standing_is_blocked(const struct terrain *terrain, const json_object *tolerations,
                         const struct taint *taint)
{
    return !fit_tolerates(&terrain->needs, tolerations, taint) &&
           !standing_is_passing(terrain, taint);
}

json_object *standing_with_new(const struct terrain *terrain, const json_object *additions)
{
    AUTO_JSON json_object *all = ledger_placed_new(terrain->own, additions);

    return tolerations_indexed_new(all);
}

json_object *standing_lacking_new(const struct terrain *terrain, const json_object *present,
                                  const struct node_class *class, enum precision precision)
{
    json_object *more = doc_array_new();

    ARRAY_EACH (taint, class->taints, class->taint_count) {
        if (standing_is_blocked(terrain, present, taint) &&
            !fit_tolerates(&terrain->needs, more, taint)) {
            doc_append(more, toleration_new(taint->key, precision >= BY_VALUE ? taint->value : NULL,
                                            precision >= BY_EFFECT ? taint->effect : NULL));
        }
    }
    return more;
}

static const struct taint *lasting_obstacle(const struct terrain *terrain,
                                            const json_object *tolerations,
                                            const struct node_class *class)
{
    for (size_t i = 0; i < class->taint_count; i++) {
        if (standing_is_blocked(terrain, tolerations, &class->taints[i])) {
            return &class->taints[i];
        }
    }
    return NULL;
}

const struct taint *standing_obstacle(const struct terrain *terrain, const json_object *tolerations,
                                      const struct node_class *class)
{
    if (terrain->options->taints.given || lasting_obstacle(terrain, terrain->own, class) != NULL) {
        return lasting_obstacle(terrain, tolerations, class);
    }
    ARRAY_EACH (taint, class->taints, class->taint_count) {
        /* Most start-up taints wait for the pods' network. */
        if (!fit_tolerates(&terrain->needs, tolerations, taint) &&
            !(doc_true_at(terrain->needs.spec, "hostNetwork") &&
              node_selection_is_startup(terrain->nodes, taint))) {
            return taint;
        }
    }
    return NULL;
}

void standing_note_held(const struct terrain *terrain, struct table *held)
{
    const json_object *own = terrain->own;
    AUTO_JSON json_object *all = standing_with_new(terrain, terrain->earlier.tolerations);

    for (size_t i = 0; i < terrain->nodes->count; i++) {
        const struct node_class *class = terrain->nodes->groups[i].class;

        if ((class->traits & terrain->earlier.fence) == 0 &&
            standing_obstacle(terrain, own, class) != NULL &&
            standing_obstacle(terrain, all, class) == NULL) {
            table_put(held, class->id, NULL);
        }
    }
}

const char *standing_unfitness(const struct terrain *terrain, const struct node_class *class)
{
    node_traits shunned = class->traits & terrain->shunned;

    /* Its RuntimeClass may be for just such nodes. */
    DOC_EACH_MEMBER (selector, terrain->needs.imposed) {
        shunned &= ~node_traits_of(selector.value);
    }
    if (shunned != 0) {
        return fence_word(shunned);
    }
    return terrain->options->unfit_nodes == UNFIT_AVOID ? fit_unfitness(&terrain->needs, class)
                                                        : NULL;
}

static void survey_fence(struct terrain *terrain)
{
    node_traits by_itself = 0;
    node_traits runs_there = 0;
    node_traits of_all = terrain->nodes->count > 0 ? ~0U : 0;

    for (size_t i = 0; i < terrain->nodes->count; i++) {
        const struct node_class *class = terrain->nodes->groups[i].class;

        by_itself |= lasting_obstacle(terrain, terrain->own, class) == NULL ? class->traits : 0;
        runs_there |= table_has(terrain->held, class->id) ? class->traits : 0;
        of_all &= class->traits;
    }
    for (const enum node_trait *trait = (const enum node_trait[]){NODE_ARM64, NODE_SANDBOX, 0};
         *trait != 0; trait++) {
        runs_there |=
            options_name_key(terrain->options, node_trait_label(*trait)->key) ? *trait : 0;
    }
    if (!terrain->has_cluster || terrain->options->unfit_nodes == UNFIT_IGNORE) {
        return;
    }
    node_traits cluster = terrain->nodes->cluster;
    terrain->shunned = (fence_needed(terrain->needs.spec, cluster) |
                        (fence_needed(terrain->needs.spec, ~0U) & terrain->earlier.fence)) &
                       ~((by_itself | runs_there) & FENCE_OF_DOUBT);
    /* A fence stays up for a node that joins with no taint, unless the pod is for such nodes. */
    node_traits standing = terrain->is_moved ? 0 : terrain->earlier.fence & ~of_all;
    terrain->fenceable = terrain->may_fence ? terrain->shunned & ~(by_itself & ~standing) : 0;
    terrain->is_open_to_windows =
        (terrain->shunned & ~terrain->fenceable & ~by_itself & NODE_WINDOWS) != 0;
}

/* Only if a toleration of it would bring the pod to no node but those that it was evicted from. */
static bool was_evicted_by(const struct terrain *terrain, const char *key)
{
    size_t evicted = 0;
    size_t tainted = 0;

    DOC_EACH_MEMBER (node, terrain->evicted) {
        evicted += text_equal(doc_string(node.value), key);
    }
    for (size_t i = 0; i < terrain->nodes->count && evicted > 0; i++) {
        const struct node_group *group = &terrain->nodes->groups[i];
        bool has_key = false;

        for (size_t t = 0; t < group->class->taint_count; t++) {
            has_key |= text_equal(group->class->taints[t].key, key);
        }
        tainted += has_key ? group->count + (group->count == 0) : 0;
    }
    return evicted > 0 && evicted >= tainted;
}

static bool is_asked_for(const struct terrain *terrain, const struct node_class *class)
{
    ARRAY_EACH (taint, class->taints, class->taint_count) {
        if (standing_is_blocked(terrain, terrain->own, taint) &&
            !(terrain->options->taints.given ? options_want_key(terrain->options, taint->key)
                                             : was_evicted_by(terrain, taint->key))) {
            return false;
        }
    }
    return true;
}

static enum standing standing_of(const struct terrain *terrain, const struct node_group *group)
{
    const struct node_class *class = group->class;
    const json_object *own = terrain->own;
    bool is_held = !terrain->options->taints.given && table_has(terrain->held, class->id);

    if (fit_taint(&terrain->needs, own, class) == NULL) {
        return STANDING_OWN;
    }
    if (lasting_obstacle(terrain, terrain->own, class) == NULL) {
        return is_held || standing_obstacle(terrain, own, class) == NULL ? STANDING_FREE
                                                                         : STANDING_WAITS;
    }
    if (!terrain->needs.is_unknown && standing_unfitness(terrain, class) != NULL) {
        return STANDING_UNFIT;
    }
    /* Where it is already, only its pod can show whether it runs. */
    if ((group->is_barred || terrain->needs.is_unknown) && !table_has(terrain->held, class->id)) {
        return STANDING_BARRED;
    }
    if (is_asked_for(terrain, class)) {
        return STANDING_ASKED;
    }
    return is_held ? STANDING_HELD : STANDING_AVOIDED;
}

void standing_survey(struct terrain *terrain)
{
    survey_fence(terrain);
    terrain->standings = memory_resize(NULL, terrain->nodes->count, sizeof *terrain->standings);
    for (size_t i = 0; i < terrain->nodes->count; i++) {
        terrain->standings[i] = standing_of(terrain, &terrain->nodes->groups[i]);
    }
}
