#include "policy/links/owner_edit.h"

#include "base/json/pointer.h"
#include "model/unordered.h"
#include "policy/links/lineage.h"

enum {
    MOST_NAMED = 10,
    MOST_TRACED = 20, /* workloads whose owners are read, to see if they lead to this one */
};

/* One pointer of the edited owner, and the workloads of one kind that may follow it. */
struct edit {
    const struct subject *subject;
    const struct ancestor *owner;
    const char *pointer;
    const struct kind *kind;
    size_t traced;
    size_t count;
    struct text names;
};

bool owner_edit_needs_all(const struct subject *subject)
{
    (void)subject;
    return true;
}

static bool is_edited_owner(const struct subject *subject, const json_object *reference)
{
    return doc_equal(doc_at(reference, "kind"), doc_at(subject->object, "kind")) &&
           text_equal(doc_string_at(reference, "name"), object_name(subject->object)) &&
           doc_equal(doc_at(reference, "uid"), doc_at(subject->object, "metadata", "uid"));
}

static bool is_linked(const void *filter, const json_object *workload)
{
    const struct edit *edit = filter;
    bool is_direct = is_edited_owner(edit->subject, object_controller(workload));
    struct subject own = {.config = edit->subject->config, .kind = edit->kind, .object = workload};
    AUTO_OWNER struct owner direct = owner_identify(&own);

    for (struct profile_links each = {edit->subject->config, .ancestor = edit->owner};
         object_controller(workload) != NULL && profile_links_next(&each);) {
        if (text_equal(each.link->from, edit->pointer) &&
            (!each.link->is_shorthand || (is_direct && each.profile == owner_profile(&direct))) &&
            profile_link_covers(each.profile, each.link, edit->kind, object_name(workload),
                                object_name(edit->subject->object))) {
            return true;
        }
    }
    return false;
}

static bool descends(struct edit *edit, const json_object *workload)
{
    struct subject own = {edit->subject->config, edit->kind, object_namespace(workload), workload,
                          .lookup = edit->subject->lookup};
    AUTO_LINEAGE struct lineage lineage = {.subject = &own};
    const json_object *reference = object_controller(workload);

    if (doc_equal(doc_at(reference, "kind"), doc_at(edit->subject->object, "kind"))) {
        return is_edited_owner(edit->subject, reference);
    }
    for (size_t height = 0; edit->traced < MOST_TRACED && lineage_at(&lineage, height) != NULL;
         height++) {
        if (is_edited_owner(edit->subject,
                            object_controller(lineage_at(&lineage, height)->owner.object))) {
            return true;
        }
    }
    edit->traced++;
    return false;
}

static bool may_concern_kind(const struct edit *edit)
{
    for (struct profile_links each = {edit->subject->config, .ancestor = edit->owner};
         profile_links_next(&each);) {
        bool fits = each.link->is_shorthand ? !pod_field_is(each.link->to, FIELD_PLACEMENT) ||
                                                  profile_places(each.profile, edit->kind)
                                            : link_names_kind(each.link, edit->kind);

        if (fits && text_equal(each.link->from, edit->pointer)) {
            return true;
        }
    }
    return false;
}

static void name_followers(struct edit *edit)
{
    struct list_query query = {
        kind_key(edit->kind, edit->subject->namespace, NULL),
        .accepts = is_linked,
        .filter = edit,
        .shape = SHAPE(
            {"metadata", SHAPE({"name", NULL}, {"namespace", NULL}, {"ownerReferences", NULL})}),
    };
    AUTO_JSON json_object *linked = NULL;
    struct error why;

    if (lookup_list(edit->subject->lookup, &query, &linked, &why) == LOOKUP_UNKNOWN &&
        !edit->kind->is_optional) {
        text_printf(&edit->names, "%sits %ss, which could not be listed (%s),",
                    edit->names.size > 0 ? " and " : "", edit->kind->name, why.message);
    }
    DOC_EACH_ITEM (workload, linked) {
        if (descends(edit, workload.value) && edit->count++ < MOST_NAMED) {
            AUTO_FREE char *title = object_title(edit->kind->name, object_namespace(workload.value),
                                                 object_name(workload.value));

            text_printf(&edit->names, "%s%s", edit->names.size > 0 ? ", " : "", title);
        }
    }
}

static void report(struct edit edit, struct findings *out)
{
    const struct subject *subject = edit.subject;

    for (edit.kind = kinds; edit.kind->name != NULL; edit.kind++) {
        if (kind_is(edit.kind, KIND_WORKLOAD) && may_concern_kind(&edit)) {
            name_followers(&edit);
        }
    }
    if (edit.count > MOST_NAMED) {
        text_printf(&edit.names, " and %zu more", edit.count - MOST_NAMED);
    }
    if (edit.names.size > 0) {
        struct finding *finding =
            findings_add(out, subject, FINDING_ADVICE, edit.pointer,
                         "%s must follow the change of %s from %s to %s", edit.names.data,
                         edit.pointer, finding_show(pointer_get(subject->old, edit.pointer)).text,
                         finding_show(pointer_get(subject->object, edit.pointer)).text);

        finding_set_remedy(finding, "holdfast audit shows whether that happened");
    }
    text_done(&edit.names);
}

void owner_edit_check(const struct subject *subject, struct findings *out)
{
    unsigned traits = subject->config->rules[subject->rule]->linked_fields;
    struct ancestor owner = {.owner.reference = subject->object};
    AUTO_JSON json_object *told = doc_object_new();

    for (struct profile_links each = {subject->config, .ancestor = &owner};
         profile_links_next(&each);) {
        const char *pointer = each.link->from;

        if (pod_field_is(each.link->to, traits) && doc_at(told, pointer) == NULL &&
            !unordered_equal(pointer_get(subject->object, pointer),
                             pointer_get(subject->old, pointer))) {
            doc_set_bool(told, pointer, true);
            report((struct edit){subject, &owner, .pointer = pointer}, out);
        }
    }
}
