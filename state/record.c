#include "state/record.h"

#include <stdlib.h>

#include "base/json/skim.h"

/* Every other key is a rule's. */
static const char *const own_keys[] = {
    "uid",     "deleted",  "reported", "events",          "policyReport", "repairs", "nudges",
    "attempt", "repaired", "gaveUp",   "spentBreakGlass", "reportedLow",  "told",    "rolling"};

void record_done(struct record *record)
{
    free(record->uid);
    json_object_put(record->memory);
    json_object_put(record->told);
    free(record->repair.attempt.version);
    free(record->repair.spent_break_glass);
    free(record->text);
}

static struct write_times read_times(const json_object *list)
{
    struct write_times times = {0};

    DOC_EACH_ITEM (item, list) {
        write_times_add(&times, doc_int(item.value));
    }
    return times;
}

static rule_set read_rules(const struct config *config, const json_object *names)
{
    rule_set rules = 0;

    for (size_t id = 0; id < config->rule_count; id++) {
        rules |= doc_true_at(names, config->rules[id]->name) ? RULE_BIT(id) : 0;
    }
    return rules;
}

static struct repair_history read_history(const struct config *config, const json_object *doc)
{
    const json_object *attempt = doc_at(doc, "attempt");

    return (struct repair_history){
        .repairs = read_times(doc_at(doc, "repairs")),
        .nudges = read_times(doc_at(doc, "nudges")),
        .attempt = {.at = doc_int_at(attempt, "at"),
                    .rules = read_rules(config, doc_at(attempt, "rules")),
                    .digest = (uint64_t)doc_int_at(attempt, "digest"),
                    .version = text_copy(doc_string_at(attempt, "version"))},
        .repaired = (uint64_t)doc_int_at(doc, "repaired"),
        .rolling = read_rules(config, doc_at(doc, "rolling", "rules")),
        .given_up = read_rules(config, doc_at(doc, "gaveUp", "rules")),
        .given_up_as_undone = doc_true_at(doc, "gaveUp", "undone"),
        .spent_break_glass = text_copy(doc_string_at(doc, "spentBreakGlass")),
    };
}

struct record record_parse(const struct config *config, const char *text)
{
    AUTO_JSON json_object *doc = skim_tree_new(text);
    struct record record = {
        .uid = text_copy(doc_string_at(doc, "uid")),
        .memory = doc_object(doc) != NULL ? doc_share(doc) : doc_object_new(),
        .deleted_at = doc_int_at(doc, "deleted"),
        .reported_low = read_rules(config, doc_at(doc, "reportedLow", "rules")),
        .told =
            doc_object_at(doc, "told") != NULL ? doc_share(doc_at(doc, "told")) : doc_object_new(),
        .events = doc_int_at(doc, "events"),
        .has_policy_report = doc_true_at(doc, "policyReport"),
        .repair = read_history(config, doc),
        .text = text_copy(text),
    };

    for (size_t id = 0; id < config->rule_count; id++) {
        record.reported[id] = (uint64_t)doc_int_at(doc, "reported", config->rules[id]->name);
    }
    for (size_t i = 0; i < ARRAY_LEN(own_keys); i++) {
        json_object_object_del(record.memory, own_keys[i]);
    }
    return record;
}

static void write_number(json_object *doc, const char *key, int64_t number)
{
    if (number != 0) {
        doc_set_int(doc, key, number);
    }
}

static void write_times(json_object *doc, const char *key, const struct write_times *times)
{
    for (size_t i = 0; i < times->count; i++) {
        doc_append(doc_ensure_array(doc, key), memory_check(json_object_new_int64(times->at[i])));
    }
}

static void write_rules(const struct config *config, json_object *doc, rule_set rules)
{
    for (size_t id = 0; id < config->rule_count; id++) {
        if ((rules & RULE_BIT(id)) != 0) {
            doc_set_bool(doc_ensure_object(doc, "rules"), config->rules[id]->name, true);
        }
    }
}

static void write_history(const struct config *config, json_object *doc,
                          const struct repair_history *history)
{
    write_times(doc, "repairs", &history->repairs);
    write_times(doc, "nudges", &history->nudges);
    write_number(doc, "repaired", (int64_t)history->repaired);
    doc_set_string(doc, "spentBreakGlass", history->spent_break_glass);
    if (history->attempt.at != 0) {
        json_object *attempt = doc_ensure_object(doc, "attempt");

        doc_set_int(attempt, "at", history->attempt.at);
        write_rules(config, attempt, history->attempt.rules);
        doc_set_int(attempt, "digest", (int64_t)history->attempt.digest);
        doc_set_string(attempt, "version", history->attempt.version);
    }
    if (history->rolling != 0) {
        write_rules(config, doc_ensure_object(doc, "rolling"), history->rolling);
    }
    if (history->given_up != 0) {
        json_object *gave_up = doc_ensure_object(doc, "gaveUp");

        doc_set_bool(gave_up, "undone", history->given_up_as_undone);
        write_rules(config, gave_up, history->given_up);
    }
}

char *record_print(const struct config *config, const struct record *record)
{
    AUTO_JSON json_object *doc = doc_object_new();

    DOC_EACH_MEMBER (member, record->memory) {
        doc_set(doc, member.key, doc_share(member.value));
    }
    for (size_t id = 0; id < config->rule_count; id++) {
        if (record->reported[id] != 0) {
            doc_set_int(doc_ensure_object(doc, "reported"), config->rules[id]->name,
                        (int64_t)record->reported[id]);
        }
    }
    if (record->reported_low != 0) {
        write_rules(config, doc_ensure_object(doc, "reportedLow"), record->reported_low);
    }
    if (!doc_is_empty(record->told)) {
        doc_set(doc, "told", doc_share(record->told));
    }
    write_number(doc, "deleted", record->deleted_at);
    write_number(doc, "events", record->events);
    if (record->has_policy_report) {
        doc_set_bool(doc, "policyReport", true);
    }
    write_history(config, doc, &record->repair);
    if (doc_is_empty(doc)) {
        return NULL;
    }
    doc_set_string(doc, "uid", record->uid);
    return text_copy(doc_print(doc));
}

bool record_put(const struct config *config, struct record *record, struct state *state,
                const char *key)
{
    AUTO_FREE char *text = record_print(config, record);

    if (!state_put(state, key, record->text, text)) {
        return false;
    }
    free(record->text);
    record->text = STEAL(text);
    return true;
}

enum kube_status record_commit(const struct config *config, struct record *record,
                               struct state *state, const char *key, struct error *err)
{
    AUTO_FREE char *text = record_print(config, record);
    enum kube_status status = state_commit(state, key, record->text, text, err);

    if (status == KUBE_OK) {
        free(record->text);
        record->text = STEAL(text);
    }
    return status;
}

void gate_record_done(struct gate_record *gate)
{
    free(gate->object);
}

struct gate_record gate_record_parse(const char *text)
{
    AUTO_JSON json_object *doc = skim_tree_new(text);

    return (struct gate_record){
        .object = text_copy(doc_string_at(doc, "object")),
        .generation = doc_int_at(doc, "generation"),
        .unavailable = doc_int_at(doc, "unavailable"),
        .since = doc_int_at(doc, "since"),
        .was_rolling = doc_true_at(doc, "wasRolling"),
    };
}

char *gate_record_print(const struct gate_record *gate)
{
    AUTO_JSON json_object *doc = doc_object_new();

    doc_set_string(doc, "object", gate->object);
    doc_set_int(doc, "generation", gate->generation);
    doc_set_int(doc, "unavailable", gate->unavailable);
    doc_set_int(doc, "since", gate->since);
    if (gate->was_rolling) {
        doc_set_bool(doc, "wasRolling", true);
    }
    return text_copy(doc_print(doc));
}
