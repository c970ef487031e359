/* Which children, and which of their containers, a section of an owner is for. One that names
 * something which no child is has no audience: that component may be off, or run as a Job. */
#pragma once

#include "policy/family/family.h"
#include "policy/family/wishes.h"

/* For each child, a bit for each of its containers, the last for any further ones; 0 for a child
 * that it is not for. */
struct audience {
    const struct family *family;
    uint32_t *containers;
    size_t count;  /* of the children that it is for */
    bool is_named; /* some word has told children or containers apart */
};

#define AUTO_AUDIENCE AUTO(audience_done)
void audience_done(struct audience *audience);

/* `fact`, unless NULL, is where the wish may have gone: words of its name need name no child. */
struct audience audience_of(const struct family *family, const struct wishes *wishes,
                            const struct wish *wish, const struct fact *fact);

/* A NULL container stands for the child as a whole. */
bool audience_has(const struct audience *audience, const struct child *child,
                  const char *container);

/* Whether the section's name is all that sets the child, or else that container, apart. */
bool section_stands_for(const struct family *family, const struct wishes *wishes,
                        const struct section *section, const struct child *child,
                        const json_object *container);
