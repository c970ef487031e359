/* Who is writing, judged by the request's userInfo and never by a field manager. */
#pragma once

#include "policy/config/config.h"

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
};

struct writer writer_classify(const struct config *config, const json_object *user_info);

/* Appends the kubectl flags with which this writer can break glass. False if no group allows it. */
bool writer_append_break_glass(const struct config *config, const struct writer *writer,
                               struct text *out);
