/* Sets of nodes, by their positions. They are combined 64 nodes at a time. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

/* For keeping: the nodes that share a label, say. It is small if they are few. Start from {0}. */
struct node_members {
    uint32_t count;
    uint32_t word_count;
    struct node_word *words;
};

void node_members_done(struct node_members *members);

/* Adds it, or removes it if it is a member. */
void node_members_flip(struct node_members *members, size_t position);

/* For working: a bit for each position. Sets that meet must have room for the same positions. */
struct node_set {
    size_t word_count;
    uint64_t *words;
};

#define AUTO_NODE_SET AUTO(node_set_done)
struct node_set node_set_empty(size_t positions);
struct node_set node_set_copy(const struct node_set *set);
void node_set_done(struct node_set *set);

void node_set_add(struct node_set *set, size_t position);
bool node_set_has(const struct node_set *set, size_t position);
size_t node_set_count(const struct node_set *set);

/* Moves the position up to the first member at or after it. False if there is none. */
bool node_set_seek(const struct node_set *set, size_t *position);

void node_set_unite(struct node_set *set, const struct node_set *other);

/* Keeps those that are in the other, or with `inside` false those that are not. */
void node_set_keep(struct node_set *set, const struct node_set *other, bool inside);

void node_set_add_members(struct node_set *set, const struct node_members *members);

/* Returns how many of them it had. */
size_t node_set_remove_members(struct node_set *set, const struct node_members *members);
