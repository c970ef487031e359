#include "policy/rules/toleration/effect.h"

#include <stdlib.h>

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

struct tallies {
    struct tally gained;
    struct tally lost;
    struct tally kept_off;
    struct tally pools; /* that it keeps off */
    struct tally unasked;
    struct tally missed;
    struct tally unfit;
    struct tally fenced;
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
    if (at == MOST_NAMED || count == 0) {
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

static void tally_describe(const struct tally *tally, const char *verb, const char *noun,
                           struct text *out)
{
    size_t named = 0;

    if (tally->total == 0) {
        return;
    }
    text_printf(out, "%s%s %zu %s%s", out->size > 0 ? "; it " : "", verb, tally->total, noun,
                tally->total == 1 ? "" : "s");
    for (size_t i = 0; i < tally->name_count; i++) {
        text_printf(out, "%s %zu %s", i == 0 ? ":" : ",", tally->counts[i], tally->names[i]);
        named += tally->counts[i];
    }
    if (named < tally->total) {
        text_printf(out, ", %zu others", tally->total - named);
    }
}

static char *tally_words_new(const struct tally *tally, const char *verb, const char *noun)
{
    struct text words = {0};

    tally_describe(tally, verb, noun, &words);
    return words.data;
}

void effect_done(struct effect *effect)
{
    free(effect->change);
    free(effect->kept_off);
    free(effect->unasked);
    free(effect->missed);
    free(effect->unfit);
    free(effect->fenced);
    table_done(&effect->keys_beyond);
}

/* All of its tolerations, and its fence. */
static bool reaches(const struct terrain *terrain, struct additions all,
                    const struct node_class *class)
{
    return (class->traits & all.fence) == 0 &&
           standing_obstacle(terrain, all.tolerations, class) == NULL;
}

static void go_beyond(const struct terrain *terrain, const struct node_class *class,
                      struct effect *effect)
{
    for (size_t i = 0; i < class->taint_count; i++) {
        if (standing_is_blocked(terrain, terrain->own, &class->taints[i])) {
            table_put(&effect->keys_beyond, class->taints[i].key, NULL);
        }
    }
}

static void count_staying_off(const struct terrain *terrain, size_t i, const char *word,
                              struct tallies *tallies, struct effect *effect)
{
    const struct node_group *group = &terrain->nodes->groups[i];

    if (group->count == 0) {
        tally_add(&tallies->pools, word, 1);
        return;
    }
    tally_add(&tallies->kept_off, word, group->count);
    if (terrain->standings[i] == STANDING_ASKED) {
        tally_add(&tallies->missed, word, group->count);
        go_beyond(terrain, group->class, effect);
    } else if (terrain->standings[i] == STANDING_AVOIDED && !terrain->options->taints.given) {
        const struct taint *evictor = fit_evictor(&terrain->needs, group->class);

        tally_add(&tallies->unasked, word, group->count);
        go_beyond(terrain, group->class, effect);
        effect->stays_off_evictor |= evictor != NULL && !standing_is_passing(terrain, evictor);
    }
}

static void count_group(const struct terrain *terrain, size_t i, const struct additions all[2],
                        struct tallies *tallies, struct effect *effect)
{
    const struct node_group *group = &terrain->nodes->groups[i];
    const struct node_class *class = group->class;
    enum standing standing = terrain->standings[i];
    bool will = reaches(terrain, all[1], class);

    if (standing <= STANDING_FREE) {
        if (will && (class->traits & all[0].fence) != 0) {
            tally_add(&tallies->fenced, fence_word(class->traits & all[0].fence), group->count);
            effect->gains_unasked = true;
        }
        return;
    }
    bool did = table_has(terrain->held, class->id) && reaches(terrain, all[0], class);
    const struct taint *obstacle = standing_obstacle(terrain, terrain->own, class);
    const char *word =
        standing == STANDING_UNFIT ? standing_unfitness(terrain, class) : obstacle->key;

    if (did && standing == STANDING_UNFIT) {
        tally_add(&tallies->unfit, word, group->count);
    }
    if (will && !did) {
        tally_add(&tallies->gained, word, group->count);
        effect->gains_unasked |= standing != STANDING_ASKED;
    } else if (did && !will) {
        tally_add(&tallies->lost, word, group->count);
    } else if (!will) {
        count_staying_off(terrain, i, word, tallies, effect);
    }
}

struct effect effect_of(const struct terrain *terrain, struct additions from, struct additions to)
{
    AUTO_JSON json_object *before = standing_with_new(terrain, from.tolerations);
    AUTO_JSON json_object *after = standing_with_new(terrain, to.tolerations);
    const struct additions all[2] = {{before, from.fence}, {after, to.fence}};
    struct tallies tallies = {0};
    struct effect effect = {.shunned = terrain->shunned};
    struct text change = {0};
    struct text kept_off = {0};

    for (size_t i = 0; i < terrain->nodes->count; i++) {
        count_group(terrain, i, all, &tallies, &effect);
    }
    tally_describe(&tallies.kept_off, "keeps off", "node", &kept_off);
    tally_describe(&tallies.pools, "keeps off the nodes of", "NodePool", &kept_off);
    text_append(&change, tallies.gained.total == 0 ? "reaches no more nodes today" : "");
    tally_describe(&tallies.gained, "reaches", "more node", &change);
    tally_describe(&tallies.lost, "leaves", "node", &change);
    text_printf(&change, "%s%s", kept_off.size > 0 ? "; it " : "", text_string(&kept_off));
    effect.change = change.data;
    effect.kept_off = kept_off.data;
    effect.unasked = tally_words_new(&tallies.unasked, "stays off", "node");
    effect.missed = tally_words_new(&tallies.missed, "stays off", "node");
    effect.unfit = tally_words_new(&tallies.unfit, "reaches", "unfit node");
    effect.fenced = tally_words_new(&tallies.fenced, "keeps it off", "node");
    effect.gains = tallies.gained.total > 0;
    effect.loses = tallies.lost.total > 0;
    return effect;
}
