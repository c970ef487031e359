/* An audit of one object in the light of its record: the controller's, and `holdfast audit`'s. */
#pragma once

#include "policy/family/family.h"
#include "state/record.h"

/* Give the subject its config, lookup, time and secret key, and leave the rest zero. Do not
 * move it. */
struct judgement {
    struct subject subject;
    struct overridden overridden;
    struct findings findings;
    bool deleted;
    bool forgotten;      /* it is deleted, and no rule remembers it */
    json_object *object; /* the subject's; of a deleted one, what is remembered or only its name */
    json_object *observations;
    json_object *links;
    json_object *guessed_owner;
    json_object *resource; /* of a workload: the topmost custom resource above it, or NULL */
    struct family family;
};

#define AUTO_JUDGEMENT AUTO(judgement_done)
void judgement_done(struct judgement *judgement);

/* Brings the record up to date with the object, which is NULL if it was deleted. Without
 * `keeps_record`, rules observe nothing of an object that they do not remember already. Borrows
 * from the key. */
void judgement_make(struct judgement *judgement, const struct object_key *key,
                    const json_object *object, struct record *record, bool keeps_record);
