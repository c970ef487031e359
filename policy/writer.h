/* Who is writing, judged by the request's userInfo. */
#pragma once

#include "policy/config/config.h"

/* "TIME REASON": until that time, every write of the object breaks glass. */
#define UNLOCK_ANNOTATION "holdfast.dev/unlock"

enum writer_class {
    WRITER_PERSON,
    WRITER_AUTOMATION,
    WRITER_CONTROLLER, /* Kubernetes' own, or Holdfast's */
};

/* Borrows from the userInfo. */
struct writer {
    const char *name;
    const json_object *groups;
    enum writer_class class;
    bool breaks_glass;
    const char *unlock_reason; /* if it breaks glass by the annotation */
    const char *field_manager; /* if the request names one; never a reason to deny */
};

struct writer writer_classify(const struct config *config, const json_object *user_info);

/* Lets the writer break glass while the object's annotation says so. Borrows from the object. */
void writer_note_unlock(const struct config *config, const json_object *object, time_t now,
                        struct writer *writer);

/* Whether it is a hosted control plane's own program, though it would be a person elsewhere. */
bool writer_is_platform(const struct writer *writer, struct lookup *lookup,
                        const json_object *object);

/* Appends the kubectl flags with which this writer can break glass. False if no group allows it. */
bool writer_append_break_glass(const struct config *config, const struct writer *writer,
                               struct text *out);
