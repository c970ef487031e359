#include "policy/subject.h"

#include "base/json/pointer.h"

const json_object *subject_latest(const struct subject *subject)
{
    return subject->object != NULL ? subject->object : subject->old;
}

const json_object *subject_pod(const struct subject *subject)
{
    return kind_pod(subject->kind, subject->object);
}

const json_object *subject_owner(const struct subject *subject)
{
    return subject->owner != NULL ? subject->owner : object_controller(subject_latest(subject));
}

const json_object *subject_likely_owner(const struct subject *subject)
{
    return subject->guessed_owner != NULL ? subject->guessed_owner : subject_owner(subject);
}

bool subject_has_owners(const struct subject *subject)
{
    return subject->owner != NULL || object_owners(subject->object) != NULL;
}

struct rule_settings subject_settings(const struct subject *subject, size_t rule)
{
    const struct overridden *overridden = subject->overridden;

    return overridden != NULL && (overridden->rules & RULE_BIT(rule)) != 0
               ? overridden->settings[rule]
               : subject->config->settings.of[rule];
}

const struct rule *subject_adding_rule(const struct subject *subject)
{
    const struct rule *const *rule = subject->config->rules;

    while ((*rule)->additions == NULL) {
        rule++;
    }
    return *rule;
}

struct nodes *subject_nodes(const struct subject *subject)
{
    return lookup_nodes(subject->lookup);
}

struct needs subject_needs(const struct subject *subject, const json_object *pod_spec)
{
    struct object_query query = {{RUNTIME_CLASS_GROUP, "v1", RUNTIME_CLASS_KIND,
                                  .name = doc_string_at(pod_spec, "runtimeClassName")},
                                 .age = AGE_AT_HAND};
    AUTO_JSON json_object *runtime_class = NULL;
    AUTO_JSON json_object *namespace = NULL;
    struct error ignored;
    bool is_unknown =
        !text_is_empty(query.key.name) &&
        lookup_get(subject->lookup, &query, &runtime_class, &ignored) == LOOKUP_UNKNOWN;

    lookup_namespace(subject->lookup, subject->namespace, AGE_AT_HAND, &namespace);
    struct needs needs =
        needs_of(pod_spec, kind_is(subject->kind, KIND_PER_NODE), runtime_class, namespace);
    needs.is_unknown = is_unknown;
    return needs;
}

bool subject_is_offline(const struct subject *subject)
{
    struct nodes *nodes = subject->lookup->is_offline ? subject_nodes(subject) : NULL;

    return subject->lookup->is_offline && (nodes == NULL || nodes_count(nodes) == 0);
}

bool subject_has_pods(const struct subject *subject)
{
    const char *pointer = subject->kind->rollout.wanted_pods;
    const json_object *wanted = pointer != NULL ? pointer_get(subject->object, pointer) : NULL;

    return wanted == NULL || doc_int(wanted) > 0;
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

json_object *subject_reference_new(const struct subject *subject)
{
    const json_object *object = subject_latest(subject);
    json_object *reference = doc_object_new();

    doc_set_string(reference, "kind", text_or(subject->kind->name, doc_string_at(object, "kind")));
    doc_set_string(reference, "namespace", subject->namespace);
    doc_set_string(reference, "name", object_name(object));
    return reference;
}

char *subject_title(const struct subject *subject)
{
    const json_object *object = subject_latest(subject);

    return object_title(text_or(subject->kind->name, doc_string_at(object, "kind")),
                        subject->namespace, object_name(object));
}
