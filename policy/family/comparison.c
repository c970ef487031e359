#include "policy/family/comparison.h"

#include <stdlib.h>
#include <strings.h>

#include "model/object.h"
#include "model/plain_value.h"
#include "policy/links/vocabulary.h"

/* Children are alike, so what was worked out for one fact mostly holds for the next. */
struct last_namesake {
    const struct fact *fact;
    const struct child *child;
    struct audience audience;
    bool is_in_same_text;
};

/* One leaf of the owner, held against one fact after another. */
struct search {
    struct family *family;
    struct comparison *comparison;
    const struct wish *wish;
    const struct leaf *leaf;
    struct words name;
    enum plain_rarity rarity;
    const struct audience *audience; /* of a known setting */
    struct last_namesake *last;
};

static void comparison_free(struct comparison *comparison)
{
    wishes_done(&comparison->wishes);
    free(comparison->matches);
    free(comparison->has_arrived);
    free(comparison->first_leaves);
    free(comparison);
}

static size_t index_of(const struct comparison *comparison, const struct wish *wish,
                       const struct leaf *leaf)
{
    return comparison->first_leaves[wish - comparison->wishes.items] +
           (size_t)(leaf - wish->leaves.items);
}

bool comparison_has_arrived(const struct comparison *comparison, const struct wish *wish,
                            const struct leaf *leaf)
{
    return comparison->has_arrived[index_of(comparison, wish, leaf)];
}

static void add_match(const struct search *search, const struct child *child, struct fact *fact,
                      enum agreement_basis basis)
{
    struct comparison *comparison = search->comparison;

    comparison->matches =
        memory_grow(comparison->matches, comparison->count, sizeof *comparison->matches);
    comparison->matches[comparison->count++] =
        (struct match){search->wish, search->leaf, child, fact, basis};
    if (basis <= AGREES_ELSEWHERE) {
        comparison->has_arrived[index_of(comparison, search->wish, search->leaf)] = true;
        fact->source = fact->source != NULL ? fact->source : search->wish;
    }
}

/* What follows the pattern at the start of the place, or NULL. */
static const char *after_pattern(const char *pattern, const char *place)
{
    for (; *pattern != '\0'; pattern++) {
        if (*pattern == '*') {
            place += strcspn(place, "/");
        } else if (*place++ != *pattern) {
            return NULL;
        }
    }
    return *place == '\0' || *place == '/' ? place : NULL;
}

bool wish_has_place(const struct wish *wish, const struct leaf *leaf, const struct fact *fact)
{
    for (const char *const *place = wish->setting->places; *place != NULL; place++) {
        const char *rest = after_pattern(*place, fact->usual_place);

        /* A lone name stands for the item or the map that has it. */
        if (rest != NULL && (text_equal(rest, leaf->place) ||
                             (leaf->place[0] == '\0' && !text_starts_with(rest, "/rolling")))) {
            return true;
        }
    }
    return false;
}

bool fact_holds(const struct fact *fact, const struct leaf *leaf)
{
    const struct leaf *found = fact->leaf;

    if (leaf->form == LEAF_WORD || leaf->form == LEAF_LINE) {
        return plain_is_same(leaf->text, found->text) || plain_is_within(leaf->text, found->text) ||
               (leaf->name[0] != '\0' && text_equal(leaf->name, found->name) &&
                plain_is_same(leaf->value, found->value));
    }
    return plain_is_same(leaf->value, found->value) ||
           (found->form != LEAF_FIELD && plain_is_within(leaf->value, found->value));
}

/* A variable, a flag or a key of a config file. */
static bool is_programs_own(const struct fact *fact)
{
    return fact->letters[0] != '\0' &&
           (fact->leaf->form >= LEAF_VARIABLE || text_starts_with(fact->usual_place, "/data/"));
}

/* Either name may have more words in front, as REDIS_LOG_LEVEL has, if two words are left. */
static bool has_same_name(const struct search *search, const struct fact *fact)
{
    const char *ours = search->name.letters;

    if (ours[0] == '\0' || !is_programs_own(fact)) {
        return false;
    }
    if (text_equal(ours, fact->letters)) {
        return true;
    }
    if (text_ends_with(ours, fact->letters)) {
        return words_of(fact->leaf->name).count >= 2;
    }
    if (search->name.count < 2 || !text_ends_with(fact->letters, ours)) {
        return false;
    }
    struct words theirs = words_of(fact->leaf->name);
    return theirs.count == search->name.count + 1;
}

/* Whether the fact's file starts as the owner's text does, and so may be made from it. */
static bool is_in_same_text(const struct search *search, const struct child *child,
                            const struct fact *fact)
{
    const struct leaf *first = &search->wish->leaves.items[0];

    for (size_t i = 0; i < child->leaves.count; i++) {
        const struct leaf *line = &child->leaves.items[i];

        if (text_equal(line->place, fact->leaf->place) && text_equal(line->text, first->text)) {
            return true;
        }
    }
    return false;
}

static bool is_addressed_to(const struct search *search, const struct child *child,
                            const struct fact *fact)
{
    struct last_namesake *last = search->last;
    bool is_in_same_place =
        last->fact != NULL && text_equal(last->fact->leaf->place, fact->leaf->place);

    if (search->leaf->form == LEAF_LINE && (!is_in_same_place || last->child != child)) {
        last->is_in_same_text = is_in_same_text(search, child, fact);
    } else if (search->leaf->form != LEAF_LINE &&
               (last->fact == NULL || !text_equal(last->fact->leaf->name, fact->leaf->name) ||
                (fact->leaf->form == LEAF_LINE && !is_in_same_place))) {
        audience_done(&last->audience);
        last->audience =
            audience_of(search->family, &search->comparison->wishes, search->wish, fact);
    }
    last->fact = fact;
    last->child = child;
    return search->leaf->form == LEAF_LINE ? last->is_in_same_text
                                           : audience_has(&last->audience, child, fact->container);
}

/* The same name says much, but with more or fewer words it may be another setting. */
static void try_by_name(const struct search *search, const struct child *child, struct fact *fact)
{
    const struct leaf *leaf = search->leaf;
    bool is_addressed = is_addressed_to(search, child, fact);

    if (plain_is_same(leaf->value, fact->leaf->value) ||
        plain_is_within(leaf->value, fact->leaf->value)) {
        /* A fact that is left free is looked at again, by its value alone. */
        if (is_addressed || search->rarity != PLAIN_COMMON ||
            plain_is_likely_default(leaf->value) || leaf->form != LEAF_FIELD) {
            add_match(search, child, fact, is_addressed ? AGREES_IN_PLACE : AGREES_ELSEWHERE);
        }
    } else if (is_addressed && (leaf->form == LEAF_LINE || search->wish->leaves.count == 1)) {
        bool is_whole_name = text_equal(search->name.letters, fact->letters);

        if (plain_contradicts(leaf->value, fact->leaf->value) &&
            (is_whole_name || plain_may_be_shown(leaf->value))) {
            add_match(search, child, fact, DISAGREES);
        } else if (is_whole_name && leaf->form != LEAF_LINE) {
            add_match(search, child, fact, AGREES_IN_NAME);
        }
    }
}

static void try_in_place(const struct search *search, const struct child *child, struct fact *fact)
{
    const struct wish *wish = search->wish;

    if (wish->setting != NULL) {
        if (wish_has_place(wish, search->leaf, fact) && fact_holds(fact, search->leaf) &&
            audience_has(search->audience, child, fact->container)) {
            add_match(search, child, fact, AGREES_IN_PLACE);
        } else if (wish->setting == KNOWN_REPLICAS && search->audience->count == 0 &&
                   has_same_name(search, fact)) {
            /* "cacheSize" counts no pods, since no child is a cache. */
            try_by_name(search, child, fact);
        }
    } else if (wish->pod_field != NULL) {
        if (text_equal(search->leaf->value, fact->leaf->value) &&
            strstr(fact->usual_place, wish->pod_field->field->name) != NULL) {
            add_match(search, child, fact, AGREES_IN_PLACE);
        }
    } else if (has_same_name(search, fact)) {
        try_by_name(search, child, fact);
    }
}

static bool is_there_by_value(const struct search *search, const struct fact *fact)
{
    const struct leaf *leaf = search->leaf;

    if (search->rarity == PLAIN_RARE) {
        return plain_is_within(leaf->text, fact->leaf->text);
    }
    return search->rarity == PLAIN_UNCOMMON && is_programs_own(fact) &&
           text_equal(leaf->text, fact->leaf->value);
}

/* The words may have named the wrong child, or the operator may hand the setting on. */
static bool is_same_setting(const struct search *search, const struct child *child,
                            const struct fact *fact)
{
    const struct known_setting *setting = search->wish->setting;

    if (setting == NULL || (setting->kind != NULL && child->kind != &owner_kind &&
                            !known_setting_fits(setting, child->kind))) {
        return false;
    }
    return (wish_has_place(search->wish, search->leaf, fact) ||
            (search->name.count > 0 && text_equal(search->name.letters, fact->letters))) &&
           fact_holds(fact, search->leaf);
}

/* A common value, under a name that shares a word with the owner's, as `-loggerLevel` does with
 * logLevel. That is too little to contradict, and enough to watch. */
static bool is_under_a_like_name(const struct search *search, const struct fact *fact)
{
    const struct leaf *leaf = search->leaf;

    if (search->wish->setting != NULL || fact->source != NULL || leaf->form != LEAF_FIELD ||
        !is_programs_own(fact) || strcasecmp(leaf->value, fact->leaf->value) != 0 ||
        plain_is_commonplace(leaf->value) || text_equal(leaf->value, "true")) {
        return false;
    }
    struct words theirs = words_of(fact->leaf->name);
    int shared = word_set_count(vocabulary_of_kind(&search->name, &theirs) &
                                ~vocabulary_filler(&search->name));

    return shared >= (plain_is_likely_default(leaf->value) ? 2 : 1) &&
           !section_is_about_a_job(search->wish->section);
}

static void try_elsewhere(const struct search *search, const struct child *child, struct fact *fact)
{
    /* A list of labels or hosts may end up in one flag, and two values in one line. */
    bool is_free = fact->source == NULL || fact->source == search->wish ||
                   (fact->source->setting == NULL && fact->source->pod_field == NULL &&
                    search->wish->setting == NULL);

    if (is_free && (is_there_by_value(search, fact) || is_same_setting(search, child, fact))) {
        add_match(search, child, fact, AGREES_ELSEWHERE);
    } else if (is_under_a_like_name(search, fact)) {
        add_match(search, child, fact, AGREES_IN_LIKE_NAME);
    }
}

typedef void attempt(const struct search *search, const struct child *child, struct fact *fact);

static void search_for(struct search search, attempt *try)
{
    const json_object *owner = search.family->subject->object;
    const char *text = search.leaf->text;
    struct last_namesake last = {0};

    search.name = words_of(search.leaf->form == LEAF_WORD && search.leaf->name[0] == '\0'
                               ? search.wish->key
                               : search.leaf->name);
    /* These two are all over its children. */
    search.rarity =
        text_equal(text, object_name(owner)) || text_equal(text, object_namespace(owner))
            ? PLAIN_COMMON
            : plain_rarity(text);
    search.last = &last;
    for (size_t c = 0; c < search.family->count && search.comparison->count < MOST_MATCHES; c++) {
        const struct child *child = &search.family->children[c];

        for (size_t f = 0; f < child->leaves.count; f++) {
            try(&search, child, &child->facts[f]);
        }
    }
    audience_done(&last.audience);
}

static void search_for_all(struct family *family, struct comparison *comparison, attempt *try)
{
    for (size_t w = 0; w < comparison->wishes.count; w++) {
        const struct wish *wish = &comparison->wishes.items[w];
        AUTO_AUDIENCE struct audience audience = {0};

        if (wish->section->is_off || (try == try_elsewhere && wish->pod_field != NULL)) {
            continue;
        }
        if (wish->setting != NULL && try == try_in_place) {
            audience = audience_of(family, &comparison->wishes, wish, NULL);
        }
        for (size_t i = 0; i < wish->leaves.count; i++) {
            const struct leaf *leaf = &wish->leaves.items[i];

            if (!comparison_has_arrived(comparison, wish, leaf)) {
                search_for((struct search){family, comparison, wish, leaf, .audience = &audience},
                           try);
            }
        }
    }
}

const struct comparison *comparison_of(struct family *family)
{
    if (family->comparison != NULL) {
        return family->comparison;
    }
    struct comparison *comparison = memory_new(sizeof *comparison);
    size_t leaves = 0;
    size_t facts = 0;

    family->comparison = comparison;
    family->free_comparison = comparison_free;
    comparison->wishes = wishes_of(family->subject->object);
    comparison->first_leaves = memory_new((comparison->wishes.count + 1) * sizeof(size_t));
    for (size_t i = 0; i < comparison->wishes.count; i++) {
        comparison->first_leaves[i] = leaves;
        leaves += comparison->wishes.items[i].leaves.count;
    }
    for (size_t i = 0; i < family->count; i++) {
        facts += family->children[i].leaves.count;
    }
    comparison->has_arrived = memory_new(leaves + 1);
    comparison->is_beyond_limits =
        comparison->wishes.is_partial || leaves * facts > MOST_COMPARISONS;
    /* In two rounds, so that a fact which one wish explains is no excuse for another. */
    if (!comparison->is_beyond_limits) {
        search_for_all(family, comparison, try_in_place);
        search_for_all(family, comparison, try_elsewhere);
        comparison->is_beyond_limits = comparison->count >= MOST_MATCHES;
    }
    return comparison;
}

bool comparison_covers(struct family *family, const struct wish *wish)
{
    const struct comparison *comparison = comparison_of(family);

    for (size_t i = 0; i < comparison->count; i++) {
        if (comparison->matches[i].wish == wish && wish->pod_field == NULL) {
            return true;
        }
    }
    AUTO_AUDIENCE struct audience audience = audience_of(family, &comparison->wishes, wish, NULL);
    for (size_t i = 0; i < family->count; i++) {
        /* A workload says itself which pod fields it follows. */
        if (audience_has(&audience, &family->children[i], NULL) &&
            ((wish->setting != NULL &&
              !(wish->setting == KNOWN_REPLICAS && kind_is(family->children[i].kind, KIND_POD))) ||
             (wish->pod_field != NULL && kind_is(family->children[i].kind, KIND_POD)))) {
            return true;
        }
    }
    return false;
}

bool leaf_asks_for_something(const struct leaf *leaf)
{
    return (leaf->form == LEAF_VARIABLE ? leaf->value[0] != '\0'
                                        : !plain_is_commonplace(leaf->text)) &&
           strstr(leaf->text, "{{") == NULL && strstr(leaf->text, "${") == NULL &&
           (leaf->text[0] != '{' || !text_ends_with(leaf->text, "}"));
}
