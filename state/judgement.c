#include "state/judgement.h"

#include <stdlib.h>

#include "policy/evaluate.h"
#include "policy/family/edits.h"
#include "policy/family/history.h"
#include "policy/family/memory.h"
#include "policy/links/learned.h"
#include "policy/links/lineage.h"
#include "policy/overrides.h"
#include "policy/ties.h"

enum {
    /* Operators delete objects of their own, and such a finding would otherwise last for ever. */
    DELETION_KEPT_S = 3600
};

void judgement_done(struct judgement *judgement)
{
    findings_done(&judgement->findings);
    json_object_put(judgement->object);
    json_object_put(judgement->observations);
    json_object_put(judgement->links);
    json_object_put(judgement->guessed_owner);
    json_object_put(judgement->resource);
    family_done(&judgement->family);
}

/* Any owner may have links to a workload, so one that is unread is a blind spot. Said under the
 * first rule that follows links, unless one of those has an unknown already. */
static void report_unread_owner(struct judgement *judgement, rule_set ran)
{
    struct subject subject = judgement->subject;
    AUTO_LINEAGE struct lineage lineage = {.subject = &subject};

    subject.rule = MOST_RULES;
    for (size_t id = subject.config->rule_count; id-- > 0;) {
        if ((ran & RULE_BIT(id)) == 0 || subject.config->rules[id]->linked_fields == 0) {
            continue;
        }
        if (findings_count(&judgement->findings, id, FINDING_UNKNOWN) > 0) {
            return;
        }
        subject.rule = id;
    }
    for (size_t i = 0; subject.rule < MOST_RULES && lineage_at(&lineage, i) != NULL; i++) {
        const struct owner *owner = &lineage.ancestors[i].owner;

        if (owner->state == OWNER_UNKNOWN) {
            findings_add(&judgement->findings, &subject, FINDING_UNKNOWN, OWNERS_PATH,
                         "it is not compared with all of its owners, because %s", owner->why);
        }
    }
}

static void observe_owner(struct judgement *judgement, json_object *memory, bool keeps_record)
{
    const char *version = object_api(judgement->object).version;

    /* In another version its fields may have other names, which is no edit. */
    if (!text_equal(text_or(doc_string_at(memory, VERSION_KEY), version), version)) {
        json_object_object_del(memory, HISTORY_KEY);
    }
    judgement->family.subject = &judgement->subject;
    judgement->subject.family = &judgement->family;
    judgement->links = edits_reached_links_new(
        &judgement->subject, memory_observe(&judgement->subject, memory, keeps_record));
    judgement->subject.links = judgement->links;
    json_object_object_del(memory, VERSION_KEY);
    doc_set_string(memory, VERSION_KEY, doc_at(memory, HISTORY_KEY) != NULL ? version : NULL);
}

static void judge_present(struct judgement *judgement, struct record *record, bool keeps_record)
{
    const char *uid = doc_string_at(judgement->object, "metadata", "uid");

    /* A new object of the same name starts afresh, but for what counts a fight over that name. */
    if (!text_equal(record->uid, uid)) {
        json_object_put(record->memory);
        record->memory = doc_object_new();
        free(record->uid);
        record->uid = text_copy(uid);
    }
    record->deleted_at = 0;
    overrides_resolve(&judgement->subject, &judgement->overridden);
    if (kind_is(judgement->subject.kind, KIND_OWNER)) {
        observe_owner(judgement, record->memory, keeps_record);
    }
    if (kind_is(judgement->subject.kind, KIND_WORKLOAD)) {
        judgement->guessed_owner = ties_guess_new(judgement->subject.lookup, judgement->object);
        judgement->subject.guessed_owner = judgement->guessed_owner;
        judgement->links =
            doc_share(keeps_record ? learned_observe(&judgement->subject, record->memory)
                                   : learned_of(record->memory));
        judgement->subject.links = judgement->links;
    }
    /* Links are no rule's memory. */
    if (keeps_record || doc_count(record->memory) > (doc_at(record->memory, LINKS_KEY) != NULL)) {
        judgement->observations = rules_observe(&judgement->subject, record->memory);
        judgement->subject.observations = judgement->observations;
    }
    rule_set ran = rules_evaluate(&judgement->subject, STAGE_AUDIT, &judgement->findings);
    if (kind_is(judgement->subject.kind, KIND_WORKLOAD)) {
        report_unread_owner(judgement, ran);
        judgement->resource = keeps_record ? lineage_resource_new(&judgement->subject) : NULL;
    }
}

static json_object *remembered_new(const struct subject *subject, const struct object_key *key,
                                   const json_object *memory)
{
    json_object *object = NULL;

    for (const struct rule *const *rule = subject->config->rules; *rule != NULL && object == NULL;
         rule++) {
        if ((*rule)->memory.deleted_new != NULL) {
            object = (*rule)->memory.deleted_new(subject->kind, key, memory);
        }
    }
    return object;
}

static void judge_deleted(struct judgement *judgement, const struct object_key *key,
                          struct record *record)
{
    struct subject *subject = &judgement->subject;
    bool is_owner = kind_is(subject->kind, KIND_OWNER);
    struct kind own = {text_or(key->group, ""), text_or(key->version, "v1"), .name = key->kind};

    judgement->object = is_owner ? NULL : remembered_new(subject, key, record->memory);
    judgement->deleted = true;
    judgement->forgotten = judgement->object == NULL;
    if (judgement->forgotten) {
        judgement->object =
            kind_object_new(is_owner ? &own : subject->kind, key->namespace, key->name);
    }
    doc_set_string(doc_at(judgement->object, "metadata"), "uid", record->uid);
    subject->object = judgement->object;
    overrides_resolve(subject, &judgement->overridden);
    if (record->deleted_at == 0) {
        record->deleted_at = subject->now;
    }
    if (!judgement->forgotten && subject->now - record->deleted_at < DELETION_KEPT_S) {
        rules_evaluate(subject, STAGE_DELETED, &judgement->findings);
    }
}

void judgement_make(struct judgement *judgement, const struct object_key *key,
                    const json_object *object, struct record *record, bool keeps_record)
{
    const struct kind *kind = kind_find(key->group, key->kind);

    judgement->object = doc_share(object);
    judgement->subject.object = object;
    judgement->subject.kind = kind != NULL ? kind : &owner_kind;
    judgement->subject.namespace = key->namespace;
    if (object != NULL) {
        judge_present(judgement, record, keeps_record);
    } else {
        judge_deleted(judgement, key, record);
    }
    if (!judgement->deleted) {
        findings_recheck_at(&judgement->findings, judgement->overridden.changes_at);
    }
}
