#include "report/exceptions.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "base/json/skim.h"
#include "policy/evaluate.h"
#include "policy/finding.h"
#include "policy/overrides.h"

enum {
    MOST_NAMED = 10
};

void exceptions_done(struct exceptions *exceptions)
{
    json_object_put(exceptions->matches);
    json_object_put(exceptions->annotations);
    table_done(&exceptions->namespaces);
}

static json_object *entry_new(const char *type, const char *state, const char *message)
{
    json_object *entry = doc_object_new();

    doc_set_string(entry, "type", type);
    doc_set_string(entry, "state", state);
    doc_set_string(entry, "message", message);
    return entry;
}

static void add_annotation(struct exceptions *exceptions, struct object_key object,
                           const char *state, const char *detail)
{
    AUTO_FREE char *title = object_title(object.kind, object.namespace, object.name);
    AUTO_FREE char *message = text_format("%s: %s", title, detail);
    json_object *entry = entry_new("annotation", state, message);

    doc_set_string(entry, "kind", object.kind);
    doc_set_string(entry, "namespace", text_or(object.namespace, ""));
    doc_set_string(entry, "name", object.name);
    doc_append(exceptions->annotations, entry);
}

/* Each of these gives an annotation's state, and appends what is wrong with it. */

static const char *weigh_ignore(const struct subject *subject, const char *value, struct text *out)
{
    const struct config *config = subject->config;
    AUTO_FREE char *words = text_copy(value);
    bool names_a_rule = false;
    bool is_misspelt = false;

    for (char *rest = words; rest != NULL;) {
        const char *word = strsep(&rest, IGNORE_SEPARATORS);

        if (config_find_rule(config, word) < config->rule_count) {
            names_a_rule = true;
        } else if (word[0] != '\0' && !is_misspelt) {
            text_printf(out, " names \"%.60s\", which is no rule", word);
            is_misspelt = true;
        }
    }
    return names_a_rule ? "inForce" : "unmatched";
}

static const char *weigh_undo(const struct subject *subject, const char *value, struct text *out)
{
    const char *fault = subject_adding_rule(subject)->additions->undo_fault(subject);

    (void)value;
    text_printf(out, "%s%s", fault != NULL ? " " : "", text_or(fault, ""));
    return fault != NULL ? "misplaced" : "inForce";
}

static const char *weigh_unlock(const struct subject *subject, const char *value, struct text *out)
{
    AUTO_FREE char *end = text_format("%.*s", (int)strcspn(value, " "), value);
    struct writer writer = {0};
    time_t now = time(NULL);
    time_t until = 0;

    writer_note_unlock(subject->config, subject->object, now, &writer);
    if (writer.breaks_glass) {
        text_append(out, " (until then, no write of it is denied)");
        return "inForce";
    }
    if (clock_parse(end, &until) && until <= now) {
        return "expired";
    }
    text_append(out, " does nothing now; it takes a time within longestUnlock, a reason, and "
                     "breakGlassGroups that are not empty");
    return "unmatched";
}

static void note_annotations(struct exceptions *exceptions, const struct subject *subject)
{
    static const struct {
        const char *key;
        const char *(*weigh)(const struct subject *subject, const char *value, struct text *out);
    } annotations[] = {{IGNORE_ANNOTATION, weigh_ignore},
                       {UNDO_ANNOTATION, weigh_undo},
                       {UNLOCK_ANNOTATION, weigh_unlock}};
    const json_object *object = subject->object;
    struct object_key title = {.kind = text_or(subject->kind->name, doc_string_at(object, "kind")),
                               subject->namespace,
                               object_name(object)};

    for (size_t i = 0; i < ARRAY_LEN(annotations); i++) {
        const char *value = object_annotation(object, annotations[i].key);
        AUTO_TEXT struct text detail = {0};

        if (value != NULL) {
            text_printf(&detail, "%s=%.200s", annotations[i].key, value);
            const char *state = annotations[i].weigh(subject, value, &detail);
            add_annotation(exceptions, title, state, detail.data);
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
        add_annotation(exceptions,
                       (struct object_key){.kind = "Namespace", .name = subject->namespace},
                       "misplaced", MISPLACED_ON_NAMESPACE);
    }
}

static void make_room(struct exceptions *exceptions, const struct config *config)
{
    if (exceptions->annotations == NULL) {
        exceptions->annotations = doc_array_new();
        exceptions->matches = doc_array_new();
        for (size_t i = 0; i < config->override_count; i++) {
            doc_append(exceptions->matches, doc_object_new());
        }
    }
}

static void add_name(json_object *matches, const char *name)
{
    if (doc_count(doc_at(matches, "names")) < MOST_NAMED) {
        doc_append(doc_ensure_array(matches, "names"), doc_string_new(name));
    }
}

static void add_count(json_object *matches, int64_t count)
{
    doc_set_int(matches, "count", doc_int_at(matches, "count") + count);
}

void exceptions_merge(struct exceptions *whole, const struct config *config,
                      const struct exceptions *part, const struct config *part_config,
                      const char *cluster)
{
    AUTO_JSON json_object *own = part_config == config ? doc_share(part->annotations)
                                                       : exceptions_list_new(part, part_config);

    make_room(whole, config);
    whole->exempt += part->exempt;
    DOC_EACH_ITEM (matches, part_config == config ? part->matches : NULL) {
        add_count(doc_item(whole->matches, matches.index), doc_int_at(matches.value, "count"));
        DOC_EACH_ITEM (name, doc_at(matches.value, "names")) {
            AUTO_FREE char *title =
                text_format("%s%s%s", doc_string(name.value), cluster != NULL ? " in " : "",
                            text_or(cluster, ""));

            add_name(doc_item(whole->matches, matches.index), title);
        }
    }
    DOC_EACH_ITEM (annotation, own) {
        json_object *entry = doc_copy(annotation.value);

        if (cluster != NULL) {
            AUTO_FREE char *message =
                text_format("%s: %s", cluster, doc_string_at(entry, "message"));

            doc_set_string(entry, "cluster", cluster);
            doc_set_string(entry, "message", message);
        }
        doc_append(whole->annotations, entry);
    }
}

bool exceptions_exempt(const struct subject *subject, size_t rule)
{
    return subject_settings(subject, rule).mode == MODE_IGNORE ||
           object_ignores(subject->object, subject->config->rules[rule]->name);
}

void exceptions_note(struct exceptions *exceptions, const struct subject *subject)
{
    const struct config *config = subject->config;
    rule_set rules = rules_for(config, subject->kind, STAGE_AUDIT) & ~config->left_out;
    bool is_exempt = false;

    make_room(exceptions, config);
    for (size_t i = 0; i < config->override_count; i++) {
        if (override_match(&config->overrides[i], subject) != OVERRIDE_MISSES) {
            AUTO_FREE char *title = subject_title(subject);

            add_count(doc_item(exceptions->matches, i), 1);
            add_name(doc_item(exceptions->matches, i), title);
        }
    }
    for (size_t id = 0; id < config->rule_count; id++) {
        is_exempt |= (rules & RULE_BIT(id)) != 0 && exceptions_exempt(subject, id);
    }
    exceptions->exempt += is_exempt;
    note_annotations(exceptions, subject);
    note_namespace(exceptions, subject);
}

/* "sets toleration.mode to "warn" for DaemonSet a/b and 3 more" */
static json_object *effect_new(const struct override *override, const json_object *matched)
{
    AUTO_JSON json_object *changes = skim_tree_new(override->changes);
    AUTO_TEXT struct text effect = {0};
    int64_t unnamed = doc_int_at(matched, "count") - MOST_NAMED;

    DOC_EACH_MEMBER (rule, changes) {
        DOC_EACH_MEMBER (key, rule.value) {
            text_printf(&effect, "%s %s.%s to %s", effect.size == 0 ? "sets" : " and", rule.key,
                        key.key, finding_show(key.value).text);
        }
    }
    DOC_EACH_ITEM (name, doc_at(matched, "names")) {
        text_printf(&effect, "%s %s", name.index == 0 ? " for" : ",", doc_string(name.value));
    }
    if (unnamed > 0) {
        text_printf(&effect, " and %" PRId64 " more", unnamed);
    }
    return doc_string_new(text_string(&effect));
}

static json_object *override_entry_new(const struct config *config, size_t index,
                                       const json_object *matched)
{
    size_t matches = (size_t)doc_int_at(matched, "count");
    const struct override *override = &config->overrides[index];
    bool ended = override_has_ended(override, time(NULL));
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
    doc_set(entry, "effect", effect_new(override, matched));
    doc_set_string(entry, "reason", override->reason);
    doc_set_string(entry, "until", override->until);
    return entry;
}

json_object *exceptions_list_new(const struct exceptions *exceptions, const struct config *config)
{
    AUTO_JSON json_object *list = doc_array_new();

    for (size_t i = 0; i < config->override_count; i++) {
        doc_append(list, override_entry_new(config, i, doc_item(exceptions->matches, i)));
    }
    doc_append_all(list, exceptions->annotations);
    return doc_printable_copy(list);
}
