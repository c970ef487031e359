/* The exceptions that an audit meets: the config's overrides, and annotations on objects. */
#pragma once

#include "base/table.h"
#include "policy/subject.h"

/* Start from {0}. */
struct exceptions {
    json_object *matches;     /* by override: {count, names} of the objects that it matches */
    size_t exempt;            /* objects that an override or an annotation frees from a rule */
    json_object *annotations; /* entries of the list below */
    struct table namespaces;  /* that have been looked at */
};

void exceptions_done(struct exceptions *exceptions);

/* Whether the rule passes the subject over, by its mode or by an annotation. */
bool exceptions_exempt(const struct subject *subject, size_t rule);

/* Call for each judged object. */
void exceptions_note(struct exceptions *exceptions, const struct subject *subject);

/* Adds those of one cluster, under its name unless that is NULL. The overrides of a config that
 * is its own stay apart. */
void exceptions_merge(struct exceptions *whole, const struct config *config,
                      const struct exceptions *part, const struct config *part_config,
                      const char *cluster);

/* The JSON output's "exceptions", which may be empty. Each has a type, a state and a message. */
json_object *exceptions_list_new(const struct exceptions *exceptions, const struct config *config);
