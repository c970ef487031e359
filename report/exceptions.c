#include "report/exceptions.h"

#include <stdlib.h>

#include "policy/evaluate.h"
#include "policy/overrides.h"

void exceptions_done(struct exceptions *exceptions)
{
    free(exceptions->matches);
    json_object_put(exceptions->annotations);
    table_done(&exceptions->namespaces);
}

static json_object *entry_new(const char *type, const char *state, const char *message)
{
    json_object *entry = doc_object_new();

    doc_set_string(entry, "type", type);
    doc_set_string(entry, "state", state);
    doc_set(entry, "message", doc_printable_new(message));
    return entry;
}

struct annotated {
    const char *kind;
    const char *namespace;
    const char *name;
};

static void add_annotation(struct exceptions *exceptions, struct annotated object,
                           const char *state, const char *detail)
{
    AUTO_FREE char *title = object_title(object.kind, object.namespace, object.name);
    AUTO_FREE char *message = text_format("%s: %s", title, detail);
    json_object *entry = entry_new("annotation", state, message);

    doc_set_string(entry, "kind", object.kind);
    doc_set(entry, "namespace", doc_printable_new(text_or(object.namespace, "")));
    doc_set(entry, "name", doc_printable_new(object.name));
    doc_append(exceptions->annotations, entry);
}

static void note_annotations(struct exceptions *exceptions, const struct subject *subject)
{
    const json_object *object = subject->object;
    struct annotated title = {text_or(subject->kind->name, doc_string_at(object, "kind")),
                              subject->namespace, object_name(object)};

    for (const char *const *key = DOC_PATH(IGNORE_ANNOTATION, UNDO_ANNOTATION); *key != NULL;
         key++) {
        if (object_annotation(object, *key) != NULL) {
            const char *fault = text_equal(*key, UNDO_ANNOTATION)
                                    ? subject_adding_rule(subject)->additions->undo_fault(subject)
                                    : NULL;
            AUTO_FREE char *detail =
                text_format("%s=%.200s%s%s", *key, object_annotation(object, *key),
                            fault != NULL ? " " : "", text_or(fault, ""));

            add_annotation(exceptions, title, fault != NULL ? "misplaced" : "inForce", detail);
        }
    }
    if (object_annotation(object, IGNORE_ANNOTATION) == NULL &&
        object_annotation(kind_template(subject->kind, object), IGNORE_ANNOTATION) != NULL) {
        add_annotation(exceptions, title, "misplaced", MISPLACED_ON_TEMPLATE);
    }
}

static void note_namespace(struct exceptions *exceptions, const struct subject *subject)
{
    AUTO_JSON json_object *namespace = NULL;

    if (subject->namespace == NULL || table_has(&exceptions->namespaces, subject->namespace)) {
        return;
    }
    table_put(&exceptions->namespaces, subject->namespace, NULL);
    lookup_namespace(subject->lookup, subject->namespace, AGE_AT_HAND, &namespace);
    if (object_annotation(namespace, IGNORE_ANNOTATION) != NULL) {
        add_annotation(exceptions, (struct annotated){"Namespace", NULL, subject->namespace},
                       "misplaced", MISPLACED_ON_NAMESPACE);
    }
}

static void make_room(struct exceptions *exceptions, const struct config *config)
{
    if (exceptions->annotations == NULL) {
        exceptions->annotations = doc_array_new();
        exceptions->matches = memory_new((config->override_count + 1) * sizeof(size_t));
    }
}

void exceptions_merge(struct exceptions *whole, const struct config *config,
                      const struct exceptions *part, const struct config *part_config,
                      const char *cluster)
{
    AUTO_JSON json_object *own = part_config == config
                                     ? doc_share(part->annotations)
                                     : exceptions_list_new(part, part_config, time(NULL));

    make_room(whole, config);
    for (size_t i = 0; part_config == config && part->matches != NULL && i < config->override_count;
         i++) {
        whole->matches[i] += part->matches[i];
    }
    DOC_EACH_ITEM (annotation, own) {
        json_object *entry = doc_copy(annotation.value);

        if (cluster != NULL) {
            AUTO_FREE char *message =
                text_format("%s: %s", cluster, doc_string_at(entry, "message"));

            doc_set(entry, "cluster", doc_printable_new(cluster));
            doc_set(entry, "message", doc_printable_new(message));
        }
        doc_append(whole->annotations, entry);
    }
}

void exceptions_note(struct exceptions *exceptions, const struct subject *subject)
{
    const struct config *config = subject->config;

    make_room(exceptions, config);
    for (size_t i = 0; i < config->override_count; i++) {
        exceptions->matches[i] += override_match(&config->overrides[i], subject) != OVERRIDE_MISSES;
    }
    note_annotations(exceptions, subject);
    note_namespace(exceptions, subject);
}

static json_object *override_entry_new(const struct config *config, size_t index, size_t matches,
                                       time_t now)
{
    const struct override *override = &config->overrides[index];
    bool ended = override_has_ended(override, now);
    AUTO_TEXT struct text message = {0};
    json_object *rules = doc_array_new();

    text_printf(&message, "override %zu", index + 1);
    if (override->line > 0) {
        text_printf(&message, " (line %zu)", override->line);
    }
    for (size_t id = 0; id < config->rule_count; id++) {
        if (override->settings.given[id] != 0) {
            text_printf(&message, "%s %s", doc_is_empty(rules) ? " of" : ",",
                        config->rules[id]->name);
            doc_append(rules, doc_string_new(config->rules[id]->name));
        }
    }
    text_printf(&message, " matches %zu object%s", matches, matches == 1 ? "" : "s");
    if (override->until != NULL) {
        text_printf(&message, ", %s %s", ended ? "and ended" : "until", override->until);
    }
    text_printf(&message, ": %s", text_or(override->reason, "it gives no reason"));
    json_object *entry = entry_new("override",
                                   ended         ? "expired"
                                   : matches > 0 ? "inForce"
                                                 : "unmatched",
                                   message.data);
    doc_set_int(entry, "index", (int64_t)index);
    doc_set(entry, "rules", rules);
    doc_set_int(entry, "objects", (int64_t)matches);
    doc_set_string(entry, "reason", override->reason);
    doc_set_string(entry, "until", override->until);
    return entry;
}

json_object *exceptions_list_new(const struct exceptions *exceptions, const struct config *config,
                                 time_t now)
{
    json_object *list = doc_array_new();

    for (size_t i = 0; i < config->override_count; i++) {
        size_t matches = exceptions->matches != NULL ? exceptions->matches[i] : 0;

        doc_append(list, override_entry_new(config, i, matches, now));
    }
    doc_append_all(list, exceptions->annotations);
    return list;
}
