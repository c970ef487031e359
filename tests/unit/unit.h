/* cmocka, with the headers that it needs first, and what the unit tests share. */
#pragma once

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "model/nodes.h"
#include "policy/config/config.h"

#define UNIT_TEST(name) static void name(void **state __attribute__((unused)))

/* The document that a line of YAML or JSON spells. */
json_object *unit_doc_new(const char *yaml);

/* The config that a line of YAML spells, with every rule. */
struct config *unit_config_new(const char *yaml);

/* A lookup_source's function whose context is the nodes themselves. */
struct nodes *unit_nodes_get(void *nodes);

/* The same numbers in every run. */
size_t unit_random_below(size_t bound);

void unit_assert_contains(const char *text, const char *part);
void unit_assert_doc(const json_object *found, const char *wanted_yaml);
