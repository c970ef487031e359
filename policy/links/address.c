#include "policy/links/address.h"

#include <string.h>

#include "model/image.h"
#include "model/leaves.h"
#include "policy/config/link.h"

enum {
    MOST_SIBLINGS = 100,
};

/* The words of `name` that spell the phrase, or 0 unless all its required ones are there. */
static word_set spell(const struct words *phrase, word_set required, word_set wanted,
                      const struct words *name)
{
    word_set covered = 0;
    word_set spelt = 0;

    for (size_t from = 0; from < phrase->count;) {
        size_t to = phrase->count;
        word_set run = words_find(name, phrase, from, to);

        while (run == 0 && to > from + 1) {
            run = words_find(name, phrase, from, --to);
        }
        covered |= run;
        spelt |= run != 0 ? ((word_set)1 << to) - ((word_set)1 << from) : 0;
        from = to;
    }
    return (spelt & required) == required && (spelt & wanted) != 0 ? covered : 0;
}

static word_set spell_key(const char *key, const struct words *name)
{
    struct words phrase = words_of(key);
    word_set covered = spell(&phrase, 0, words_all(&phrase), name);
    word_set telling = covered != 0 ? words_all(&phrase) & ~vocabulary_filler(&phrase) : 0;

    return spell(&phrase, telling, telling, name);
}

/* "dcgm" does not speak of dcgm-exporter where "dcgmExporter" stands beside it. */
static bool has_rival(const struct qualifier *qualifier, const struct words *name, word_set covered)
{
    size_t looked_at = 0;

    DOC_EACH_MEMBER (sibling, qualifier->siblings) {
        word_set theirs = doc_object(sibling.value) != NULL ? spell_key(sibling.key, name) : 0;

        if (theirs != covered && (theirs & covered) == covered) {
            return true;
        }
        if (++looked_at == MOST_SIBLINGS) {
            break;
        }
    }
    for (size_t i = 0; i < MOST_SIBLINGS && doc_item(qualifier->siblings, i) != NULL; i++) {
        const json_object *item = doc_item(qualifier->siblings, i);
        const char *key = leaves_item_key(item);
        word_set theirs = key != NULL ? spell_key(doc_string_at(item, key), name) : 0;

        if (theirs != covered && (theirs & covered) == covered) {
            return true;
        }
    }
    return false;
}

static word_set speaks_of(const struct qualifier *qualifier, const struct words *name)
{
    return spell(&qualifier->words, qualifier->required, qualifier->telling, name);
}

static void find_sections(const json_object *spec, struct addressee *addressee)
{
    size_t looked_at = 0;

    DOC_EACH_MEMBER (member, spec) {
        word_set named =
            doc_object(member.value) != NULL ? spell_key(member.key, &addressee->name) : 0;

        addressee->in_sections |= named;
        addressee->has_section |= addressee->own != 0 && (named & addressee->own) == addressee->own;
        if (++looked_at == MOST_SIBLINGS) {
            break;
        }
    }
}

/* The first of those that are named most like their workload or its owner's kind. */
static const char *main_container(const struct kind *kind, const json_object *workload,
                                  const struct words *owners_kind)
{
    struct words workloads = words_of(object_name(workload));
    const char *best = NULL;
    int best_score = 0;

    DOC_EACH_ITEM (container, doc_at(kind_pod(kind, workload), "containers")) {
        const char *name = text_or(doc_string_at(container.value, "name"), "");
        struct words words = words_of(name);
        word_set shared =
            vocabulary_of_kind(&words, &workloads) | vocabulary_of_kind(&words, owners_kind);
        bool is_namesake = shared != 0 && (shared | vocabulary_filler(&words)) == words_all(&words);
        int score = is_namesake ? word_set_count(shared) : 0;

        if (best == NULL || score > best_score) {
            best = name;
            best_score = score;
        }
    }
    return text_or(best, "");
}

struct addressee addressee_of(const json_object *workload, const struct kind *kind,
                              const json_object *owner)
{
    struct words owners_kind = words_of(doc_string_at(owner, "kind"));
    struct addressee addressee = {
        .workload = workload,
        .kind = kind,
        .name = link_name_words(object_name(workload), object_name(owner)),
        .component = words_of(text_or(object_label(workload, "app.kubernetes.io/component"),
                                      object_label(workload, "component"))),
        .main_container = main_container(kind, workload, &owners_kind),
    };
    addressee.own = words_all(&addressee.name) & ~words_numbers(&addressee.name) &
                    ~vocabulary_filler(&addressee.name) &
                    ~vocabulary_of_kind(&addressee.name, &owners_kind);
    find_sections(doc_at(owner, "spec"), &addressee);
    return addressee;
}

const char *addressee_main_image(const struct addressee *addressee)
{
    return doc_string_at(
        container_find(kind_pod(addressee->kind, addressee->workload), addressee->main_container),
        "image");
}

static void append_stem(const struct words *name, struct text *out)
{
    words_append(name, ~(words_numbers(name) | words_among(name, DOC_PATH("shard"))), out);
}

bool addressees_are_peers(const struct addressee *a, const struct addressee *b)
{
    AUTO_TEXT struct text ours = {0};
    AUTO_TEXT struct text theirs = {0};

    if (a->kind != b->kind || !text_equal(a->main_container, b->main_container) ||
        !doc_equal(doc_at(object_controller(a->workload), "name"),
                   doc_at(object_controller(b->workload), "name"))) {
        return false;
    }
    append_stem(&a->name, &ours);
    append_stem(&b->name, &theirs);
    return text_equal(ours.data, theirs.data);
}

/* The qualifiers of one field, read one by one. */
struct reading {
    const struct addressee *addressee;
    const struct slot *slot;
    struct address address;
    word_set covered; /* of the workload's name */
    bool names_container;
    bool has_skipped; /* a qualifier spoke of nothing here, as "sso" in /spec/sso/dex */
    bool ends_unmatched;
};

static bool speaks_of_container(const struct qualifier *qualifier, const char *container)
{
    struct words name = words_of(container);
    word_set covered = speaks_of(qualifier, &name);

    return covered != 0 && !has_rival(qualifier, &name, covered);
}

static bool read_as_container(struct reading *reading, const struct qualifier *qualifier)
{
    /* Many containers are called "server", and have nothing to do with /spec/sso/server. */
    if (reading->has_skipped) {
        return false;
    }
    if (words_are_all(&qualifier->words, DOC_PATH("sidecar"))) {
        const struct container *container = &reading->slot->container;

        reading->names_container = container->name != NULL && container_keeps_running(container) &&
                                   !text_equal(container->name, reading->addressee->main_container);
        reading->address.nearness += NEAR_BY_CONTAINER;
        return reading->names_container && reading->slot->field == POD_RESOURCES;
    }
    if (speaks_of(qualifier, &reading->addressee->component) == 0 &&
        !speaks_of_container(qualifier, reading->addressee->main_container)) {
        /* Any sidecar may be named after the owner's kind. */
        if (qualifier->required == 0 ||
            !speaks_of_container(qualifier, reading->slot->container.name)) {
            return false;
        }
        reading->names_container = true;
    }
    reading->address.nearness += NEAR_BY_CONTAINER;
    return true;
}

/* False if it rules the slot out. */
static bool read_qualifier(struct reading *reading, const struct qualifier *qualifier)
{
    const struct addressee *addressee = reading->addressee;
    word_set covered = speaks_of(qualifier, &addressee->name);

    if (qualifier->container != NULL) {
        reading->address.nearness += NEAR_BY_EXACT_CONTAINER;
        reading->names_container = true;
        return text_equal(qualifier->container, reading->slot->container.name);
    }
    /* Any helper may be named after its node, and have nothing to do with /spec/storage/nodes. */
    if (qualifier->may_name_a_node && reading->has_skipped) {
        return false;
    }
    reading->ends_unmatched = false;
    if ((covered & ~reading->covered) != 0) {
        reading->address.nearness += NEAR_BY_NAME;
        reading->covered |= covered;
        /* /spec/gateway/server is not for the server that /spec/server is for. */
        return !has_rival(qualifier, &addressee->name, covered) &&
               !(reading->has_skipped && addressee->has_section);
    }
    if (read_as_container(reading, qualifier)) {
        return true;
    }
    reading->has_skipped = reading->ends_unmatched = true;
    return !vocabulary_is_about_a_job(&qualifier->words);
}

/* Operators also run pods with no workload, so a general field need not be for any helper. */
static bool is_unlikely_for_helper(const struct owner_field *field, const struct reading *reading)
{
    const struct addressee *addressee = reading->addressee;

    if (field->qualifier_count > 0 || addressee->own == 0) {
        return false;
    }
    if (field->field == POD_IMAGE && !addressee->has_the_usual_image &&
        !image_has_same_name(doc_string(slot_value(reading->slot)), doc_string(field->value))) {
        return true;
    }
    return addressee->has_section && reading->address.nearness == 0 &&
           (addressee->is_only || pod_field_is(field->field, FIELD_IN_CONTAINER));
}

/* Workloads that differ share no image and no size, so this is for the pods that they start. */
static bool is_for_started_pods(const struct owner_field *field, const struct addressee *addressee)
{
    return field->is_in_configuration && field->qualifier_count == 0 && field->kinds == 0 &&
           pod_field_is(field->field, FIELD_IN_CONTAINER) && !addressee->has_the_usual_image;
}

/* A map of images is keyed by program: "query" may be a sidecar that query-frontend lacks. */
static bool is_image_of_another_program(const struct owner_field *field,
                                        const struct reading *reading)
{
    return field->is_entry && field->field == POD_IMAGE && !reading->names_container &&
           (reading->addressee->own & ~reading->covered) != 0 &&
           !image_has_same_name(doc_string(slot_value(reading->slot)), doc_string(field->value));
}

/* An operator that has put a workload on one node has no use for a general rule about nodes. */
static bool is_moot_on_one_node(const struct owner_field *field, const struct addressee *addressee)
{
    return field->qualifier_count == 0 && addressee->own != 0 &&
           (field->field == POD_AFFINITY || field->field == POD_TOPOLOGY_SPREAD) &&
           doc_at(kind_pod(addressee->kind, addressee->workload), "nodeSelector",
                  "kubernetes.io/hostname") != NULL;
}

/* "gateway" is not the component index-gateway, nor "redis" redis-ha where "ha" is a section. */
static bool names_only_a_part(const struct reading *reading)
{
    const struct addressee *addressee = reading->addressee;
    word_set left = reading->covered != 0 ? addressee->own & ~reading->covered : 0;
    word_set before = (reading->covered - 1) & ~reading->covered;
    word_set component =
        addressee->component.count == 0
            ? 0
            : words_find(&addressee->name, &addressee->component, 0, addressee->component.count);

    return (left & addressee->in_sections) != 0 ||
           ((left & before & component) != 0 && (component & reading->covered) != 0);
}

struct address address_of(const struct owner_field *field, const struct addressee *addressee,
                          const struct slot *slot)
{
    bool is_hinted = (field->kinds & 1U << kind_index(addressee->kind)) != 0;
    struct reading reading = {addressee, slot,
                              .address.nearness = is_hinted ? NEAR_BY_KIND_OF_WORKLOAD : 0};

    if (field->kinds != 0 && !is_hinted) {
        return (struct address){0};
    }
    for (size_t i = 0; i < field->qualifier_count; i++) {
        if (!read_qualifier(&reading, &field->qualifiers[i])) {
            return (struct address){0};
        }
    }
    if (reading.ends_unmatched) {
        return (struct address){0};
    }
    bool is_sidecar = pod_field_is(field->field, FIELD_IN_CONTAINER) && !reading.names_container &&
                      !text_equal(slot->container.name, addressee->main_container);
    reading.address.is_partial = names_only_a_part(&reading);
    bool is_unlikely =
        is_sidecar || reading.address.is_partial || is_unlikely_for_helper(field, &reading) ||
        is_for_started_pods(field, addressee) || is_image_of_another_program(field, &reading) ||
        is_moot_on_one_node(field, addressee);
    reading.address.rank = is_unlikely ? ADDRESS_POSSIBLE : ADDRESS_LIKELY;
    reading.address.named_words = word_set_count(reading.covered);
    reading.address.other_words = reading.covered != 0
                                      ? word_set_count(addressee->own & ~reading.covered)
                                      : is_hinted || addressee->own != 0;
    return reading.address;
}
