#include "policy/subject.h"

const json_object *subject_latest(const struct subject *subject)
{
    return subject->object != NULL ? subject->object : subject->old;
}

struct rule_settings subject_settings(const struct subject *subject, size_t rule)
{
    return subject->config->settings[rule];
}

bool subject_is_persons_write(const struct subject *subject)
{
    return subject->writer != NULL && subject->writer->class == WRITER_PERSON;
}

bool subject_adds_exemption(const struct subject *subject)
{
    const char *name = subject->config->rules[subject->rule]->name;

    return subject->old != NULL && object_ignores(subject->object, name) &&
           !object_ignores(subject->old, name);
}

char *subject_title(const struct subject *subject)
{
    const json_object *object = subject_latest(subject);

    return object_title(text_or(subject->kind->name, doc_string_at(object, "kind")),
                        subject->namespace, object_name(object));
}
