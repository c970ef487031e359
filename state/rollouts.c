#include "state/rollouts.h"

#include <stdio.h>

struct place_key rollouts_place_key(size_t place)
{
    struct place_key key = {GATE_KEY};

    if (place > 0) {
        snprintf(key.text, sizeof key.text, GATE_KEY "-%zu", place);
    }
    return key;
}

/* `in_the_way` gets the titles of the workloads that it would wait for. */
static size_t find_place(const struct config *config, const struct state *state, const char *key,
                         struct text *in_the_way)
{
    AUTO_FREE char *own_text = text_copy(key);
    struct object_key own = key_split(own_text);
    size_t first_free = NO_PLACE;
    size_t taken = 0;

    /* The limit may have been higher when a place was taken. */
    for (size_t place = 0; place < HIGHEST_MOST_ROLLOUTS; place++) {
        AUTO_GATE_RECORD struct gate_record gate =
            gate_record_parse(state_get(state, rollouts_place_key(place).text));

        if (gate.object == NULL || text_equal(gate.object, key)) {
            first_free = first_free == NO_PLACE ? place : first_free;
            if (gate.object != NULL) {
                return place;
            }
            continue;
        }
        struct object_key other = key_split(gate.object);
        AUTO_FREE char *title =
            object_title(text_or(other.kind, ""), other.namespace, text_or(other.name, ""));
        bool is_neighbour = text_equal(other.namespace, own.namespace);
        text_truncate(in_the_way, is_neighbour ? 0 : in_the_way->size);
        text_printf(in_the_way, "%s%s", in_the_way->size > 0 ? " or " : "", title);
        if (is_neighbour) {
            return NO_PLACE;
        }
        taken++;
    }
    return taken < config->most_rollouts ? first_free : NO_PLACE;
}

size_t rollouts_find_place(const struct config *config, const struct state *state, const char *key)
{
    AUTO_TEXT struct text in_the_way = {0};

    return find_place(config, state, key, &in_the_way);
}

char *rollouts_obstacle_new(const struct config *config, const struct state *state, const char *key)
{
    AUTO_TEXT struct text in_the_way = {0};

    return find_place(config, state, key, &in_the_way) == NO_PLACE
               ? text_format("the rollout of %s to finish", text_string(&in_the_way))
               : NULL;
}
