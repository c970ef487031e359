/* What the words in an owner's keys and its workloads' names commonly mean. */
#pragma once

#include "base/json/doc.h"
#include "base/words.h"

/* Those that set no workload apart from another, such as "pod", "template" or "overrides". */
word_set vocabulary_filler(const struct words *words);

/* Those that repeat the owner's kind, as "redis" does for a RedisCluster. */
word_set vocabulary_of_kind(const struct words *words, const struct words *kind);

/* Whether they speak of something that runs to its end, such as a backup. */
bool vocabulary_is_about_a_job(const struct words *words);

/* The kinds of workload that a key asks for, by the bits of kind_index; 0 if it asks for none. */
unsigned vocabulary_kinds(const struct words *words);

/* Whether a map of an owner says that its part is switched off, or left alone. */
bool vocabulary_is_off(const json_object *map);

/* The same, if it says that the part is not to be there. */
bool vocabulary_is_removed(const json_object *map);

bool vocabulary_is_switched_on(const json_object *map);

/* Whether an owner's spec, a label or an annotation tells its operator to leave it alone. */
bool vocabulary_pauses(const json_object *owner);
