#include "policy/links/inference.h"

#include <stdlib.h>

#include "model/image.h"
#include "policy/links/address.h"

/* One slot of one workload of the family. */
struct target {
    const struct addressee *addressee;
    struct slot slot;
};

/* One field of the owner, and how it speaks of each target. */
struct row {
    const struct owner_field *field;
    struct address *addresses;
    struct address best; /* of those that are likely */
    bool speaks_of_any;
};

/* The owner's fields of one type, against every slot of that type. */
struct grid {
    struct addressee *addressees; /* the subject's first */
    size_t addressee_count;
    struct target *targets;
    size_t target_count;
    size_t own; /* the target that was asked about */
    struct row *rows;
    size_t row_count;
};

static void grid_done(struct grid *grid)
{
    for (size_t i = 0; i < grid->row_count; i++) {
        free(grid->rows[i].addresses);
    }
    free(grid->rows);
    free(grid->targets);
    free(grid->addressees);
}

static bool is_in_use(const struct owner_field *field, const struct slot *slot)
{
    return field->field == slot->field && !field->is_off &&
           !(field->is_for_a_job && kind_rolls(slot->kind));
}

static void add_addressees(struct grid *grid, const struct subject *subject,
                           const json_object *owner, const json_object *family)
{
    bool all_peers = true;
    bool one_image = true;

    grid->addressee_count = doc_count(family) + 1;
    grid->addressees = memory_resize(NULL, grid->addressee_count, sizeof *grid->addressees);
    grid->addressees[0] = addressee_of(subject->object, subject->kind, owner);
    DOC_EACH_ITEM (workload, family) {
        struct addressee *addressee = &grid->addressees[workload.index + 1];

        *addressee = addressee_of(workload.value, kind_of(workload.value), owner);
        all_peers = all_peers && addressees_are_peers(&grid->addressees[0], addressee);
        one_image = one_image && image_has_same_name(addressee_main_image(&grid->addressees[0]),
                                                     addressee_main_image(addressee));
    }
    for (size_t i = 0; i < grid->addressee_count; i++) {
        grid->addressees[i].is_only = all_peers;
        grid->addressees[i].has_the_usual_image = one_image;
    }
}

static void add_targets(struct grid *grid, const struct slot *asked)
{
    for (size_t i = 0; i < grid->addressee_count; i++) {
        const struct addressee *addressee = &grid->addressees[i];

        for (struct slot slot = slot_before(asked->field, addressee->kind, addressee->workload);
             slot_next(&slot);) {
            if (i == 0 && slot.container.position == asked->container.position) {
                grid->own = grid->target_count;
            }
            grid->targets = memory_grow(grid->targets, grid->target_count, sizeof *grid->targets);
            grid->targets[grid->target_count++] = (struct target){addressee, slot};
        }
    }
}

static int compare_addresses(struct address a, struct address b)
{
    return a.nearness != b.nearness         ? a.nearness - b.nearness
           : a.named_words != b.named_words ? a.named_words - b.named_words
                                            : b.other_words - a.other_words;
}

static void add_row(struct grid *grid, const struct owner_field *field)
{
    struct row row = {field, .addresses = memory_new(grid->target_count * sizeof *row.addresses)};

    for (size_t i = 0; i < grid->target_count; i++) {
        struct address address =
            address_of(field, grid->targets[i].addressee, &grid->targets[i].slot);

        row.addresses[i] = address;
        row.speaks_of_any |= address.rank != ADDRESS_NONE;
        if (address.rank == ADDRESS_LIKELY &&
            (row.best.rank == ADDRESS_NONE || compare_addresses(address, row.best) > 0)) {
            row.best = address;
        }
    }
    grid->rows = memory_grow(grid->rows, grid->row_count, sizeof *grid->rows);
    grid->rows[grid->row_count++] = row;
}

/* False, with no rows, where the family is unknown or a limit is passed. */
static bool grid_fill(struct grid *grid, const struct lineage *lineage, struct ancestor *ancestor,
                      const json_object *family, const struct slot *slot)
{
    const struct owner_fields *fields = ancestor_fields(lineage, ancestor);
    size_t field_count = 0;

    for (size_t i = 0; i < fields->count; i++) {
        field_count += is_in_use(&fields->items[i], slot);
    }
    if (family == NULL || fields->is_partial) {
        return false;
    }
    add_addressees(grid, lineage->subject, ancestor->owner.object, family);
    add_targets(grid, slot);
    for (size_t i = 0; i < fields->count && field_count * grid->target_count <= MOST_PAIRS; i++) {
        if (is_in_use(&fields->items[i], slot) && grid->target_count > 0) {
            add_row(grid, &fields->items[i]);
        }
    }
    return field_count * grid->target_count <= MOST_PAIRS;
}

static bool is_best(const struct row *row, size_t target)
{
    return row->addresses[target].rank == ADDRESS_LIKELY &&
           compare_addresses(row->addresses[target], row->best) == 0;
}

static bool holds(const struct grid *grid, size_t target, const struct row *row)
{
    return row->field->value != NULL && slot_holds(&grid->targets[target].slot, row->field->value);
}

static bool is_general(struct address address)
{
    return address.nearness <= NEAR_BY_KIND_OF_WORKLOAD;
}

/* Whether a field that names no workload may have taken this one's place. A map by component often
 * has such refinements, as "osd-ssd" beside "osd". */
static bool yields_to_unaddressed(const struct owner_field *field, struct address address)
{
    return is_general(address) || (field != NULL && field->is_entry);
}

/* Whether the target follows another field than this one. */
static bool is_claimed(const struct grid *grid, size_t target, const struct row *row)
{
    struct address ours = row->addresses[target];

    for (size_t r = 0; r < grid->row_count; r++) {
        const struct row *other = &grid->rows[r];
        struct address theirs = other->addresses[target];
        bool may_be_for_it = theirs.rank != ADDRESS_NONE
                                 ? theirs.nearness >= ours.nearness
                                 : !other->speaks_of_any && yields_to_unaddressed(row->field, ours);

        if (other != row && ((is_best(other, target) &&
                              (ours.rank != ADDRESS_LIKELY || theirs.nearness > ours.nearness)) ||
                             (may_be_for_it && holds(grid, target, other)))) {
            return true;
        }
    }
    return false;
}

static bool is_peer(const struct grid *grid, size_t target)
{
    const struct target *own = &grid->targets[grid->own];

    return text_equal(grid->targets[target].slot.container.name, own->slot.container.name) &&
           addressees_are_peers(grid->targets[target].addressee, own->addressee);
}

static size_t count_candidates(const struct grid *grid, const struct row *row)
{
    size_t count = 0;
    bool only_peers = true;

    for (size_t i = 0; i < grid->target_count; i++) {
        if (is_best(row, i) && !is_claimed(grid, i, row)) {
            count++;
            only_peers = only_peers && is_peer(grid, i);
        }
    }
    return only_peers ? 0 : count;
}

/* Whether the value has reached something that the field may be for. A shard does not count, since
 * all shards are alike; nor does another workload, if the field names this one to the letter. */
static bool has_arrived_elsewhere(const struct grid *grid, const struct row *row)
{
    const struct addressee *own = grid->targets[grid->own].addressee;
    bool is_named_exactly =
        row->best.named_words > 0 && row->best.other_words == 0 && count_candidates(grid, row) == 0;
    bool has_arrived = false;

    for (size_t i = 0; i < grid->target_count; i++) {
        if (row->addresses[i].rank == ADDRESS_NONE || !holds(grid, i, row) ||
            is_claimed(grid, i, row)) {
            continue;
        }
        if (is_best(row, i) && is_peer(grid, i)) {
            return false;
        }
        has_arrived |= !is_named_exactly || grid->targets[i].addressee == own;
    }
    return has_arrived;
}

/* Whether a profile says that the field is for another of the workloads, and not for this. */
static bool is_spoken_for(const struct grid *grid, const struct lineage *lineage,
                          const struct ancestor *ancestor, const struct row *row)
{
    bool for_others = false;

    for (struct profile_links each = {lineage->subject->config, .ancestor = ancestor};
         profile_links_next(&each);) {
        for (size_t i = 0;
             i < grid->addressee_count && text_equal(each.link->from, row->field->pointer); i++) {
            const struct addressee *addressee = &grid->addressees[i];

            for_others |= profile_links_cover(&each, addressee->kind, addressee->workload) &&
                          !addressees_are_peers(addressee, &grid->addressees[0]);
        }
    }
    return for_others;
}

/* Most slots are settled by this, with no look at the family. */
static bool may_be_for_slot(const struct lineage *lineage, struct ancestor *ancestor,
                            const struct slot *slot, bool only_unmet)
{
    const struct owner_fields *fields = ancestor_fields(lineage, ancestor);
    struct addressee addressee = {0};

    for (size_t i = 0; i < fields->count; i++) {
        const struct owner_field *field = &fields->items[i];

        if (!is_in_use(field, slot) || field->value == NULL ||
            (only_unmet && slot_holds(slot, field->value))) {
            continue;
        }
        if (addressee.workload == NULL) {
            addressee = addressee_of(lineage->subject->object, lineage->subject->kind,
                                     ancestor->owner.object);
            addressee.has_the_usual_image = true;
            addressee.has_section = false;
        }
        if (address_of(field, &addressee, slot).rank == ADDRESS_LIKELY) {
            return true;
        }
    }
    return false;
}

static struct inferred infer(struct lineage *lineage, struct ancestor *ancestor,
                             const struct slot *slot, bool only_unmet)
{
    AUTO(grid_done) struct grid grid = {0};

    if (!may_be_for_slot(lineage, ancestor, slot, only_unmet)) {
        return (struct inferred){0};
    }
    if (!grid_fill(&grid, lineage, ancestor, ancestor_family(lineage, ancestor), slot)) {
        return (struct inferred){.is_beyond_limits = true};
    }
    for (size_t r = 0; r < grid.row_count; r++) {
        const struct row *row = &grid.rows[r];

        if (row->field->value == NULL || !is_best(row, grid.own) ||
            is_claimed(&grid, grid.own, row)) {
            continue;
        }
        if (holds(&grid, grid.own, row) ? !only_unmet
                                        : !has_arrived_elsewhere(&grid, row) &&
                                              !is_spoken_for(&grid, lineage, ancestor, row)) {
            return (struct inferred){row->field, .candidates = count_candidates(&grid, row)};
        }
    }
    return (struct inferred){0};
}

struct inferred inference_source(struct lineage *lineage, struct ancestor *ancestor,
                                 const struct slot *slot)
{
    return infer(lineage, ancestor, slot, false);
}

struct inferred inference_unmet(struct lineage *lineage, struct ancestor *ancestor,
                                const struct slot *slot)
{
    return infer(lineage, ancestor, slot, true);
}

static bool is_telling(const struct owner_field *field)
{
    AUTO_JSON json_object *parts = pod_field_parts_new(field->value);

    DOC_EACH_ITEM (part, parts) {
        if (!pod_field_is_commonplace(field->field, part.value)) {
            return true;
        }
    }
    return false;
}

/* Containers often have the same image or resources by default. */
static bool is_held_by_others(const struct grid *grid, const struct row *row)
{
    for (size_t i = 0; i < grid->target_count; i++) {
        if (holds(grid, i, row) && !is_peer(grid, i) && !is_claimed(grid, i, row)) {
            return true;
        }
    }
    return false;
}

struct agreement inference_agreement(struct lineage *lineage, struct ancestor *ancestor,
                                     const struct slot *slot)
{
    const struct owner_fields *fields = ancestor_fields(lineage, ancestor);
    AUTO(grid_done) struct grid grid = {0};
    const struct row *agreeing = NULL;
    bool holds_any = false;

    for (size_t i = 0; i < fields->count && !holds_any; i++) {
        holds_any = is_in_use(&fields->items[i], slot) &&
                    slot_holds(slot, fields->items[i].value) && is_telling(&fields->items[i]);
    }
    if (!holds_any ||
        !grid_fill(&grid, lineage, ancestor, ancestor_family(lineage, ancestor), slot)) {
        return (struct agreement){0};
    }
    for (size_t r = 0; r < grid.row_count; r++) {
        const struct row *row = &grid.rows[r];

        if ((row->speaks_of_any && row->addresses[grid.own].rank == ADDRESS_NONE) ||
            !holds(&grid, grid.own, row) || is_claimed(&grid, grid.own, row)) {
            continue;
        }
        if (agreeing != NULL) {
            return (struct agreement){0};
        }
        agreeing = row;
    }
    if (agreeing == NULL || !is_telling(agreeing->field) ||
        (pod_field_is(slot->field, FIELD_IN_CONTAINER) && !is_best(agreeing, grid.own) &&
         is_held_by_others(&grid, agreeing))) {
        return (struct agreement){0};
    }
    struct address address = agreeing->addresses[grid.own];
    return (struct agreement){agreeing->field, address.rank == ADDRESS_NONE || address.is_partial};
}

bool inference_is_overruled(struct lineage *lineage, struct ancestor *ancestor,
                            const struct slot *slot, const char *pointer, bool held)
{
    AUTO_JSON json_object *nobody = doc_array_new();
    AUTO(grid_done) struct grid grid = {0};
    const struct owner_field *our_field = NULL;
    struct address ours = {0};
    bool is_overruled = false;

    grid_fill(&grid, lineage, ancestor, nobody, slot);
    for (size_t r = 0; r < grid.row_count; r++) {
        const struct row *row = &grid.rows[r];

        if (text_equal(row->field->pointer, pointer)) {
            our_field = row->field;
            ours = row->addresses[grid.own];
        }
    }
    for (size_t r = 0; r < grid.row_count; r++) {
        const struct row *row = &grid.rows[r];
        struct address theirs = row->addresses[grid.own];
        bool is_nearer = is_best(row, grid.own) && theirs.nearness > ours.nearness;
        bool is_as_near = theirs.rank != ADDRESS_NONE ? theirs.nearness >= ours.nearness
                                                      : yields_to_unaddressed(our_field, ours);

        is_overruled |= !text_equal(row->field->pointer, pointer) &&
                        (is_nearer || (held && is_as_near && holds(&grid, grid.own, row)));
    }
    return is_overruled;
}
