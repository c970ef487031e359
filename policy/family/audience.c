#include "policy/family/audience.h"

#include <stdlib.h>

#include "base/json/pointer.h"
#include "model/container.h"
#include "model/object.h"
#include "policy/links/vocabulary.h"

#define EVERY_CONTAINER UINT32_MAX

enum {
    MOST_SIBLINGS = 100
};

/* One wish on its way in from the spec. */
struct narrowing {
    struct audience audience;
    const struct wishes *wishes;
    const struct wish *wish;
    struct words owners_kind;
    struct words of_fact; /* its name, and that of its config file */
    bool is_by_name;      /* so any child may have it */
    bool may_start_again;
};

void audience_done(struct audience *audience)
{
    free(audience->containers);
}

static uint32_t bit_of(const struct container *container)
{
    return (uint32_t)1 << (container->position < 32 ? container->position - 1 : 31);
}

static struct container containers_of(const struct child *child)
{
    return (struct container){.pod = kind_pod(child->kind, child->object)};
}

static word_set spelt_by_kind(const struct words *phrase, const struct child *child)
{
    struct words kind = words_of(child->kind_name);
    word_set whole = words_find(phrase, &kind, 0, kind.count);

    return child->kind->short_names != NULL ? whole | words_among(phrase, child->kind->short_names)
                                            : whole;
}

/* As "pdb" or "ingress" may be. */
static bool is_of_kind_named(const struct child *child, const char *name)
{
    struct words phrase = words_of(name);
    word_set spelt = spelt_by_kind(&phrase, child);

    return spelt != 0 && (spelt | vocabulary_filler(&phrase)) == words_all(&phrase);
}

static word_set spelt_by(const struct words *phrase, const struct child *child)
{
    return vocabulary_of_kind(phrase, &child->name) | vocabulary_of_kind(phrase, &child->roles) |
           spelt_by_kind(phrase, child);
}

static word_set telling_of(const struct words *words)
{
    return words_all(words) & ~vocabulary_filler(words) &
           ~words_among(words, DOC_PATH("metadata", "core", "default"));
}

/* "server" is not for repo-server where "repoServer" stands beside it. */
static bool has_rival(const struct section *section, const struct words *phrase,
                      const struct child *child)
{
    word_set ours = vocabulary_of_kind(&child->name, phrase);
    size_t looked_at = 0;

    DOC_EACH_MEMBER (sibling, ours != 0 ? section->siblings : NULL) {
        struct words other = words_of(doc_object(sibling.value) != NULL ? sibling.key : NULL);
        word_set theirs = vocabulary_of_kind(&child->name, &other);

        if (theirs != ours && (theirs & ours) == ours &&
            (telling_of(&other) & ~spelt_by(&other, child)) == 0) {
            return true;
        }
        if (++looked_at == MOST_SIBLINGS) {
            break;
        }
    }
    return false;
}

/* Whether the container runs an image that this section has, and no other. */
static bool runs_image_of(const struct wishes *wishes, const struct section *section,
                          const json_object *container)
{
    bool runs = false;

    for (size_t i = 0; i < wishes->count; i++) {
        const struct wish *wish = &wishes->items[i];

        if (wish->pod_field != NULL && wish->pod_field->field == POD_IMAGE &&
            wish->pod_field->value != NULL &&
            pod_field_contains(POD_IMAGE, doc_at(container, "image"), wish->pod_field->value)) {
            if (wish->section->outer != section) {
                return false;
            }
            runs = true;
        }
    }
    return runs;
}

enum evidence {
    BY_CHILD,
    BY_CONTAINER,
    BY_IMAGE,
};

struct name_to_match {
    const struct section *section;
    struct words phrase;
    word_set telling;
    word_set required; /* those of them that do not repeat the owner's kind */
    bool may_be_main;  /* it repeats that kind, and adds only a word such as "controller" */
};

static bool is_matched(const struct name_to_match *name, word_set spelt)
{
    return (spelt & name->required) == name->required && (spelt & name->telling) != 0;
}

/* Nothing in its name sets it apart from its owner's other children. */
static bool is_main(const struct narrowing *narrowing, const struct child *child)
{
    return (telling_of(&child->name) &
            ~vocabulary_of_kind(&child->name, &narrowing->owners_kind)) == 0;
}

static uint32_t match(const struct narrowing *narrowing, const struct name_to_match *name,
                      const struct child *child, enum evidence evidence)
{
    bool is_anothers = has_rival(name->section, &name->phrase, child);
    word_set spelt = is_anothers ? 0 : spelt_by(&name->phrase, child);
    uint32_t found = 0;

    if (evidence == BY_CHILD) {
        bool is_it = is_matched(name, spelt) || (name->may_be_main && is_main(narrowing, child));

        return is_it && !is_anothers ? EVERY_CONTAINER : 0;
    }
    for (struct container each = containers_of(child); container_next(&each);) {
        struct words own = words_of(each.name);

        if (evidence == BY_IMAGE
                ? runs_image_of(narrowing->wishes, name->section, each.value)
                : is_matched(name, spelt | vocabulary_of_kind(&name->phrase, &own))) {
            found |= bit_of(&each);
        }
    }
    return found;
}

/* Changes nothing if no child is left. */
static bool narrow_by(struct narrowing *narrowing, const struct name_to_match *name,
                      enum evidence evidence)
{
    struct audience *audience = &narrowing->audience;
    const struct family *family = audience->family;
    AUTO_FREE uint32_t *left = memory_new((family->count + 1) * sizeof *left);
    size_t count = 0;

    for (size_t i = 0; i < family->count; i++) {
        if (audience->containers[i] != 0) {
            left[i] =
                audience->containers[i] & match(narrowing, name, &family->children[i], evidence);
            count += left[i] != 0;
        }
    }
    if (count > 0) {
        memcpy(audience->containers, left, family->count * sizeof *left);
        audience->count = count;
        audience->is_named = true;
    }
    return count > 0;
}

static bool can_have(const struct wish *wish, const struct child *child)
{
    return wish->setting != NULL ? known_setting_fits(wish->setting, child->kind)
                                 : wish->pod_field == NULL || child->kind->template != NULL;
}

static void start(struct narrowing *narrowing)
{
    struct audience *audience = &narrowing->audience;

    audience->count = 0;
    for (size_t i = 0; i < audience->family->count; i++) {
        bool can =
            !narrowing->wish->section->is_off &&
            (narrowing->is_by_name || can_have(narrowing->wish, &audience->family->children[i]));

        audience->containers[i] = can ? EVERY_CONTAINER : 0;
        audience->count += can;
    }
}

static bool narrow(struct narrowing *narrowing, const struct section *section)
{
    const struct known_setting *setting = narrowing->wish->setting;
    struct name_to_match name = {section, .phrase = words_of(section->name)};
    word_set explained = vocabulary_of_kind(&name.phrase, &narrowing->of_fact);

    if (setting != NULL && setting->own_words != NULL) {
        explained |= words_among(&name.phrase, setting->own_words);
    }
    name.telling = telling_of(&name.phrase) & ~explained;
    name.required = name.telling & ~vocabulary_of_kind(&name.phrase, &narrowing->owners_kind);
    name.may_be_main = name.required != 0 && name.required != name.telling &&
                       name.required == words_among(&name.phrase, DOC_PATH("controller", "server"));
    if (name.may_be_main && section->is_item) {
        start(narrowing);
    }
    if (name.telling == 0 || narrow_by(narrowing, &name, BY_CHILD) ||
        narrow_by(narrowing, &name, BY_CONTAINER) || name.required == 0) {
        return true;
    }
    if (section->is_item && narrowing->audience.is_named && narrowing->may_start_again) {
        /* The item names its component itself, whatever the sections around its list are called. */
        narrowing->may_start_again = false;
        start(narrowing);
        return narrow(narrowing, section);
    }
    return !vocabulary_is_about_a_job(&name.phrase) &&
           (narrow_by(narrowing, &name, BY_IMAGE) ||
            (section->is_item &&
             owner_fields_refer_to(narrowing->audience.family->subject->object, section->name)));
}

/* An item's name says more than the key of its list, unless that is about jobs. */
static bool narrow_inwards(struct narrowing *narrowing, const struct section *section,
                           bool holds_named_item)
{
    if (section == NULL) {
        return true;
    }
    struct words words = words_of(section->name);
    return narrow_inwards(narrowing, section->outer, section->is_item && words.count > 0) &&
           ((holds_named_item && !vocabulary_is_about_a_job(&words)) || narrow(narrowing, section));
}

struct audience audience_of(const struct family *family, const struct wishes *wishes,
                            const struct wish *wish, const struct fact *fact)
{
    AUTO_FREE char *of_fact =
        fact != NULL ? text_format("%s %s", fact->leaf->name,
                                   fact->leaf->form == LEAF_LINE ? fact->leaf->place : "")
                     : NULL;
    struct narrowing narrowing = {
        {family, .containers = memory_new((family->count + 1) * sizeof(uint32_t))},
        wishes,
        wish,
        words_of(doc_string_at(family->subject->object, "kind")),
        words_of(of_fact),
        .is_by_name = fact != NULL,
        .may_start_again = true,
    };

    start(&narrowing);
    if (narrowing.audience.count > 0 && !narrow_inwards(&narrowing, wish->section, false)) {
        memset(narrowing.audience.containers, 0, family->count * sizeof(uint32_t));
        narrowing.audience.count = 0;
    }
    return narrowing.audience;
}

bool audience_has(const struct audience *audience, const struct child *child, const char *container)
{
    uint32_t containers = audience->containers[child - audience->family->children];

    if (container == NULL || containers == 0 || containers == EVERY_CONTAINER) {
        return containers != 0;
    }
    for (struct container each = containers_of(child); container_next(&each);) {
        if (text_equal(each.name, container)) {
            return (containers & bit_of(&each)) != 0;
        }
    }
    return false;
}

bool section_stands_for(const struct family *family, const struct wishes *wishes,
                        const struct section *section, const struct child *child,
                        const json_object *container)
{
    struct words kind = words_of(doc_string_at(family->subject->object, "kind"));
    struct words name =
        container != NULL ? words_of(doc_string_at(container, "name")) : child->name;
    struct words phrase = words_of(section->name);
    word_set own = telling_of(&name) & ~vocabulary_of_kind(&name, &kind) & ~words_numbers(&name);
    /* "notifications" stands for notifications-controller too. */
    own &= ~(words_among(&name, DOC_PATH("controller", "server")) &
             ~vocabulary_of_kind(&name, &phrase));
    bool is_named = (own & vocabulary_of_kind(&name, &phrase)) != 0 &&
                    (telling_of(&phrase) & ~vocabulary_of_kind(&phrase, &name)) == 0;

    if (container == NULL && child->kind->template == NULL &&
        is_of_kind_named(child, section->name)) {
        is_named = true;
    }
    /* Each section around it must be for this child too. */
    for (const struct section *each = section; each != NULL && is_named; each = each->outer) {
        struct words outer = words_of(each->name);
        word_set spelt = vocabulary_of_kind(&outer, &name) | spelt_by(&outer, child);

        own &= ~vocabulary_of_kind(&name, &outer);
        is_named = (telling_of(&outer) & ~spelt) == 0 ||
                   (telling_of(&outer) & ~vocabulary_of_kind(&outer, &kind)) == 0;
        is_named = is_named && (each == section || container == NULL || telling_of(&outer) == 0 ||
                                (telling_of(&outer) & spelt) != 0);
    }
    return (is_named && own == 0) ||
           (container != NULL && runs_image_of(wishes, section, container));
}
