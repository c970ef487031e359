#include "report/survey/coverage.h"

#include <stdlib.h>

#include "base/yaml/writer.h"
#include "policy/family/comparison.h"
#include "policy/finding.h"
#include "policy/links/inference.h"
#include "policy/links/learned.h"
#include "policy/links/schema.h"

void coverage_done(struct coverage *coverage)
{
    json_object_put(coverage->kinds);
    free(coverage->note);
}

void coverage_note(json_object *entry, const char *key, const char *text)
{
    if (!doc_has_string(doc_at(entry, key), text)) {
        doc_append(doc_ensure_array(entry, key), doc_string_new(text));
    }
}

json_object *coverage_of_kind(struct coverage *coverage, const struct config *config,
                              const char *group, const char *kind)
{
    AUTO_FREE char *id = text_format("%s/%s", group, kind);

    coverage->kinds = coverage->kinds != NULL ? coverage->kinds : doc_object_new();
    json_object *entry = doc_ensure_object(coverage->kinds, id);
    if (!doc_is_empty(entry)) {
        return entry;
    }
    doc_set_string(entry, "group", group);
    doc_set_string(entry, "kind", kind);
    for (const char *const *key =
             DOC_PATH("profiles", "workloads", "unlinked", "unreadable", "problems");
         *key != NULL; key++) {
        doc_ensure_array(entry, *key);
    }
    for (size_t i = 0; i < config->profile_count; i++) {
        if (profile_has_owner(&config->profiles[i], group, kind)) {
            coverage_note(entry, "profiles", config->profiles[i].name);
        }
    }
    return entry;
}

/* One workload under one owner. */
struct survey {
    struct lineage *lineage;
    struct ancestor *ancestor;
    json_object *entry;
    json_object *links;
};

static void add_link(const struct survey *survey, const struct slot *slot, const char *from,
                     enum finding_basis basis)
{
    const struct subject *subject = survey->lineage->subject;
    json_object *link = doc_object_new();

    doc_set_string(link, "from", from);
    doc_set_string(link, "to", slot->field->name);
    if (slot->container.name != NULL) {
        doc_set_string(link, "container", slot->container.name);
    }
    doc_set_string(link, "basis", finding_basis_name(basis));
    for (size_t id = 0; id < subject->config->rule_count; id++) {
        const struct rule *rule = subject->config->rules[id];

        if (pod_field_is(slot->field, rule->linked_fields)) {
            doc_set_string(link, "rule", rule->name);
            doc_set_bool(link, "exempt",
                         subject_settings(subject, id).mode == MODE_IGNORE ||
                             object_ignores(subject->object, rule->name));
        }
    }
    doc_append(survey->links, link);
    doc_set_bool(doc_ensure_object(survey->entry, "linked"), from, true);
}

static bool add_profile_links(const struct survey *survey, const struct slot *slot)
{
    const struct subject *subject = survey->lineage->subject;
    bool has_any = false;

    for (struct profile_links each = {subject->config, .ancestor = survey->ancestor};
         profile_links_next(&each);) {
        if (!profile_links_cover_field(&each, subject, slot->field, slot->container.name)) {
            continue;
        }
        AUTO_FREE char *fault = schema_pointer_fault_new(subject, &survey->ancestor->owner,
                                                         each.link->from, slot->field);
        AUTO_FREE char *problem =
            text_format("profile %s: %s", each.profile->name, text_or(fault, ""));
        if (fault != NULL) {
            coverage_note(survey->entry, "problems", problem);
        } else {
            add_link(survey, slot, each.link->from, BASIS_PROFILE);
            has_any = true;
        }
    }
    return has_any;
}

static void add_slot(const struct survey *survey, const struct slot *slot)
{
    if (add_profile_links(survey, slot) || !ancestor_speaks(survey->ancestor)) {
        return;
    }
    AUTO_JSON json_object *learned = learned_for_slot_new(survey->lineage, survey->ancestor, slot);
    DOC_EACH_ITEM (link, learned) {
        const char *from = doc_string_at(link.value, "from");

        if (!ancestor_dismisses(survey->lineage, survey->ancestor, from)) {
            add_link(survey, slot, from, BASIS_LEARNED);
            return;
        }
    }
    const struct owner_field *field =
        inference_source(survey->lineage, survey->ancestor, slot).field;
    if (field != NULL) {
        add_link(survey, slot, field->pointer, BASIS_INFERRED);
    }
}

static void add_links(const struct survey *survey)
{
    const struct owner_fields *fields = ancestor_fields(survey->lineage, survey->ancestor);

    for (struct slot slot = slots_before(ANY_FIELD, survey->lineage->subject->kind,
                                         survey->lineage->subject->object);
         slot_next(&slot);) {
        add_slot(survey, &slot);
    }
    for (size_t i = 0; i < fields->count; i++) {
        if (fields->items[i].value != NULL) {
            doc_set_bool(doc_ensure_object(survey->entry, "fields"), fields->items[i].pointer,
                         true);
        }
    }
}

static void add_under(struct coverage *coverage, struct lineage *lineage, struct ancestor *ancestor)
{
    const struct subject *subject = lineage->subject;
    json_object *entry =
        coverage_of_kind(coverage, subject->config, ancestor->api.group, ancestor->kind);
    json_object *workload = doc_object_new();
    const struct profile *misspelt = schema_find_misspelt(subject, ancestor);

    doc_set_string(workload, "kind", subject->kind->name);
    doc_set_string(workload, "namespace", text_or(subject->namespace, ""));
    doc_set_string(workload, "name", object_name(subject->object));
    doc_set_string(workload, "owner",
                   text_or(doc_string_at(ancestor->owner.reference, "name"), ""));
    doc_append(doc_at(entry, "workloads"), workload);
    struct survey survey = {lineage, ancestor, entry, doc_ensure_array(workload, "links")};
    if (misspelt != NULL) {
        AUTO_FREE char *problem = text_format("profile %s: its kind %s may be a misspelling of %s",
                                              misspelt->name, misspelt->owner_kind, ancestor->kind);

        coverage_note(entry, "problems", problem);
    }
    if (ancestor->owner.state == OWNER_FOUND) {
        add_links(&survey);
    } else if (ancestor->owner.why != NULL) {
        doc_set_string(workload, "unknown", ancestor->owner.why);
    }
}

static void add_owner(struct coverage *coverage, const struct subject *subject)
{
    struct family *family = family_of(subject);

    if (family->count == 0 && family->fault == NULL) {
        return;
    }
    json_object *entry =
        coverage_of_kind(coverage, subject->config, object_api(subject->object).group,
                         doc_string_at(subject->object, "kind"));
    const struct comparison *comparison = comparison_of(family);
    bool is_read = family_is_comparable(family) && !comparison->is_beyond_limits &&
                   subject_settings(subject, config_find_rule(subject->config, "settings")).mode !=
                       MODE_IGNORE &&
                   !object_ignores(subject->object, "settings");

    for (size_t i = 0; i < family->count; i++) {
        json_object *counts = doc_ensure_object(entry, "children");
        const char *kind = family->children[i].kind_name;

        doc_set_int(counts, kind, doc_int_at(counts, kind) + 1);
    }
    ARRAY_EACH (wish, comparison->wishes.items, comparison->wishes.count) {
        json_object *all = doc_ensure_object(entry, "wishes");

        doc_set_bool(all, wish->pointer,
                     doc_true_at(all, wish->pointer) ||
                         (is_read &&
                          !owner_dismisses(subject->config, subject->object, wish->pointer) &&
                          comparison_covers(family, wish)));
    }
}

static void add_workload(struct coverage *coverage, const struct subject *subject)
{
    AUTO_LINEAGE struct lineage lineage = {.subject = subject};
    bool is_owned = false;

    for (size_t height = 0; lineage_at(&lineage, height) != NULL; height++) {
        if (!lineage_at(&lineage, height)->is_mute) {
            add_under(coverage, &lineage, lineage_at(&lineage, height));
            is_owned = true;
        }
    }
    coverage->unowned += !is_owned;
}

void coverage_add(void *context, const struct subject *subject)
{
    (kind_is(subject->kind, KIND_OWNER) ? add_owner : add_workload)(context, subject);
}

static void sort_wishes(json_object *entry)
{
    doc_ensure_object(entry, "children");
    json_object *compared = doc_ensure_array(entry, "compared");
    json_object *others = doc_ensure_array(entry, "notCompared");

    DOC_EACH_MEMBER (wish, doc_at(entry, "wishes")) {
        bool is_linked = doc_at(entry, "linked", wish.key) != NULL;

        doc_append(doc_true(wish.value) || is_linked ? compared : others, doc_string_new(wish.key));
    }
    json_object_object_del(entry, "wishes");
}

json_object *coverage_document_new(const struct coverage *coverage)
{
    json_object *document = doc_object_new();
    json_object *owners = doc_ensure_array(document, "owners");

    doc_set_int(document, "unownedWorkloads", (int64_t)coverage->unowned);
    DOC_EACH_MEMBER (kind, coverage->kinds) {
        json_object *entry = doc_copy(kind.value);

        DOC_EACH_MEMBER (field, doc_at(kind.value, "fields")) {
            if (doc_at(entry, "linked", field.key) == NULL &&
                !doc_true_at(entry, "wishes", field.key)) {
                coverage_note(entry, "unlinked", field.key);
            }
        }
        sort_wishes(entry);
        json_object_object_del(entry, "fields");
        json_object_object_del(entry, "linked");
        doc_append(owners, entry);
        if (!doc_is_empty(doc_at(entry, "unreadable")) && doc_at(entry, "resource") != NULL) {
            json_object *grant = doc_object_new();

            doc_set(grant, "group", doc_share(doc_at(entry, "group")));
            doc_set(grant, "resource", doc_share(doc_at(entry, "resource")));
            doc_append(doc_ensure_array(doc_ensure_object(document, "values"), "extraOwners"),
                       grant);
        }
    }
    if (coverage->note != NULL) {
        doc_set_string(document, "note", coverage->note);
    }
    return document;
}

static void print_workload(const json_object *workload, FILE *out)
{
    AUTO_FREE char *title =
        object_title(doc_string_at(workload, "kind"), doc_string_at(workload, "namespace"),
                     doc_string_at(workload, "name"));
    const char *unknown = doc_string_at(workload, "unknown");

    fprintf(out, "  %s%s%s\n", title,
            doc_is_empty(doc_at(workload, "links")) ? ": no pod field is compared" : "",
            unknown != NULL ? ", because" : "");
    if (unknown != NULL) {
        fprintf(out, "    %s\n", unknown);
    }
    DOC_EACH_ITEM (link, doc_at(workload, "links")) {
        const char *container = doc_string_at(link.value, "container");

        fprintf(out, "    %s%s%s follows %s (%s%s)\n", doc_string_at(link.value, "to"),
                container != NULL ? " of container " : "", text_or(container, ""),
                doc_string_at(link.value, "from"), doc_string_at(link.value, "basis"),
                doc_true_at(link.value, "exempt") ? ", but exempt" : "");
    }
}

static void print_lines(const json_object *lines, const char *label, FILE *out)
{
    DOC_EACH_ITEM (line, lines) {
        fprintf(out, "  %s: %s\n", label, doc_string(line.value));
    }
}

static void print_fields(const json_object *owner, FILE *out)
{
    size_t compared = doc_count(doc_at(owner, "compared"));
    size_t others = doc_count(doc_at(owner, "notCompared"));
    const char *separator = "  children: ";

    DOC_EACH_MEMBER (kind, doc_at(owner, "children")) {
        fprintf(out, "%s%lld %s", separator, (long long)doc_int(kind.value), kind.key);
        separator = ", ";
    }
    fputs(doc_is_empty(doc_at(owner, "children")) ? "" : "\n", out);
    print_lines(doc_at(owner, "compared"), "compared", out);
    if (others > 0) {
        fprintf(out, "  not compared: %zu of its %zu fields, which -o json names\n", others,
                compared + others);
    }
}

void coverage_print(const json_object *document, FILE *out)
{
    AUTO_TEXT struct text values = {0};

    DOC_EACH_ITEM (owner, doc_at(document, "owners")) {
        const json_object *profiles = doc_at(owner.value, "profiles");

        fprintf(out, "%s of %s, with %s", doc_string_at(owner.value, "kind"),
                doc_string_at(owner.value, "group"),
                doc_is_empty(profiles) ? "no profile" : "the profile");
        DOC_EACH_ITEM (profile, profiles) {
            fprintf(out, "%s %s", profile.index > 0 ? " and" : "", doc_string(profile.value));
        }
        fputs("\n", out);
        DOC_EACH_ITEM (workload, doc_at(owner.value, "workloads")) {
            print_workload(workload.value, out);
        }
        print_fields(owner.value, out);
        print_lines(doc_at(owner.value, "unlinked"), "fits no workload", out);
        print_lines(doc_at(owner.value, "unreadable"), "cannot be read", out);
        print_lines(doc_at(owner.value, "problems"), "wrong", out);
        fputs("\n", out);
    }
    fprintf(out, "Kinds of owner: %zu. Workloads that no custom resource owns: %lld.\n",
            doc_count(doc_at(document, "owners")),
            (long long)doc_int_at(document, "unownedWorkloads"));
    if (doc_at(document, "note") != NULL) {
        fprintf(out, "%s\n", doc_string_at(document, "note"));
    }
    if (doc_at(document, "values") != NULL) {
        yaml_append(&values, doc_at(document, "values"));
        fprintf(out, "\nAdd this to the chart's values, so that Holdfast can read them:\n%s",
                values.data);
    }
    if (doc_at(document, "installed") != NULL) {
        fprintf(out, "\n%s\n", doc_string_at(document, "installed"));
    }
}
