#include "controller/events.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"
#include "controller/second_look.h"
#include "controller/weighing.h"

enum {
    MESSAGE_BYTES = 1000,
    TOLD_BYTES = 200,
    MOST_UNSENT = 16,
    FIRST_RETRY_MS = 2000,
    FORBIDDEN_WAIT_MS = 5000, /* an API server that has just started may refuse anyone */
};

static json_object *event_new(const json_object *object, const char *namespace,
                              const struct event *event)
{
    const char *uid = event->is_by_name ? NULL : doc_string_at(object, "metadata", "uid");
    AUTO_FREE char *identity =
        text_format("%s %s %s", text_or(uid, ""), event->reason, event->occasion);
    AUTO_FREE char *name = text_format("holdfast.%s", digest_of(identity).hex);
    AUTO_FREE char *message = text_format("%.*s", MESSAGE_BYTES, event->message);
    json_object *doc = object_new("v1", "Event", namespace, name);
    struct timestamp now = clock_format(time(NULL));

    doc_set(doc, "involvedObject", object_reference_new(object));
    if (event->related != NULL) {
        doc_set(doc, "related", object_reference_new(event->related));
    }
    doc_set_string(doc, "type", event->warning ? "Warning" : "Normal");
    doc_set_string(doc, "reason", event->reason);
    doc_set(doc, "message", doc_printable_new(message));
    doc_set_string(doc_ensure_object(doc, "source"), "component", "holdfast");
    doc_set_string(doc, "firstTimestamp", now.text);
    doc_set_string(doc, "lastTimestamp", now.text);
    doc_set_int(doc, "count", 1);
    return doc;
}

bool events_send(struct kube_client *client, const json_object *object, const struct event *event)
{
    /* That is where kubectl looks for a cluster-scoped object's. */
    struct object_key ref = {"", "v1", "Event", text_or(object_namespace(object), "default"), NULL};
    AUTO_JSON json_object *doc = event_new(object, ref.namespace, event);
    struct error err;
    enum kube_status status =
        kube_send(client, KUBE_CREATE, &ref, doc, kube_deadline_ms(), NULL, &err);

    if (status == KUBE_FAILED || status == KUBE_REFUSED) {
        log_warn("cannot write an Event", "reason", event->reason, "kind",
                 doc_string_at(object, "kind"), "namespace", object_namespace(object), "name",
                 object_name(object), "cause", err.message);
        return false;
    }
    if (status != KUBE_CONFLICT && event->related == NULL) {
        log_at(event->warning ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "event", "reason", event->reason,
               "kind", doc_string_at(object, "kind"), "namespace", object_namespace(object), "name",
               object_name(object), "detail", event->message, "notStored",
               status != KUBE_OK ? err.message : NULL);
    }
    return true;
}

static bool is_pausing(struct inspection *inspection)
{
    return inspection_awaits(inspection, inspection->status->event_backoff.until_ms);
}

/* Always false. */
static bool back_off(struct inspection *inspection)
{
    inspection_again_at(inspection, backoff_fail(&inspection->status->event_backoff, clock_now_ms(),
                                                 FIRST_RETRY_MS));
    return false;
}

/* The finding that all owners with this operator have, if the Event is about that. */
static const struct finding *find_shared(const struct judgement *judgement, const char *gist)
{
    ARRAY_EACH (finding, judgement->findings.items, judgement->findings.count) {
        if (finding->is_shared && strstr(gist, finding->problem) != NULL) {
            return finding;
        }
    }
    return NULL;
}

/* An Event's name comes from its occasion, so one that is sent twice is stored once. */
static bool send_to_all(const struct inspection *inspection, struct event event, const char *gist)
{
    const struct judgement *judgement = &inspection->judgement;
    struct kube_client *client = inspection->context->client;
    const struct finding *shared = find_shared(judgement, gist);

    if (shared != NULL) {
        const json_object *child = shared->child;
        AUTO_JSON json_object *object =
            object_new(doc_string_at(child, "apiVersion"), doc_string_at(child, "kind"),
                       doc_string_at(child, "namespace"), doc_string_at(child, "name"));

        doc_set_string(doc_at(object, "metadata"), "uid", doc_string_at(child, "uid"));
        event.occasion = doc_print(shared->wanted);
        return events_send(client, object, &event);
    }
    AUTO_FREE char *occasion = text_format("%s %s", inspection->key, event.occasion);
    struct event copy = event;

    copy.occasion = occasion;
    copy.related = judgement->object;
    return events_send(client, judgement->object, &event) &&
           (judgement->resource == NULL || events_send(client, judgement->resource, &copy));
}

/* `gist` is the part of the message that another controller would word alike. */
static bool tell(struct inspection *inspection, const char *reason, bool warning,
                 const char *message, const char *gist)
{
    AUTO_FREE char *occasion = text_format("%" PRId64 " %s", inspection->record.events + 1, gist);

    if (is_pausing(inspection)) {
        return false;
    }
    if (!send_to_all(inspection, (struct event){reason, warning, message, .occasion = occasion},
                     gist)) {
        return back_off(inspection);
    }
    inspection->record.events++;
    inspection->status->event_backoff = (struct backoff){0};
    return true;
}

bool events_tell(struct inspection *inspection, const char *reason, bool warning,
                 const char *message)
{
    return tell(inspection, reason, warning, message, message);
}

void events_report_act(struct inspection *inspection, const struct event *event)
{
    struct object_status *status = inspection->status;

    if (!is_pausing(inspection) &&
        (events_send(inspection->context->client, inspection->judgement.object, event) ||
         back_off(inspection))) {
        return;
    }
    if (status->unsent_events == NULL) {
        status->unsent_events = doc_array_new();
    }
    if (doc_count(status->unsent_events) < MOST_UNSENT) {
        json_object *kept = doc_object_new();

        doc_set_string(kept, "reason", event->reason);
        doc_set_string(kept, "message", event->message);
        doc_set_string(kept, "occasion", event->occasion);
        doc_set_bool(kept, "byName", event->is_by_name);
        doc_append(status->unsent_events, kept);
    }
}

static void send_unsent(struct inspection *inspection)
{
    AUTO_JSON json_object *unsent = STEAL(inspection->status->unsent_events);

    DOC_EACH_ITEM (kept, unsent) {
        events_report_act(inspection,
                          &(struct event){doc_string_at(kept.value, "reason"), false,
                                          doc_string_at(kept.value, "message"),
                                          .occasion = doc_string_at(kept.value, "occasion"),
                                          .is_by_name = doc_true_at(kept.value, "byName")});
    }
}

char *events_describe(const struct judgement *judgement, size_t rule, bool with_remedy)
{
    const struct findings *findings = &judgement->findings;
    struct text text = {0};

    text_printf(&text, "[%s]", judgement->subject.config->rules[rule]->name);
    for (size_t i = 0; i < findings->count && text.size < MESSAGE_BYTES; i++) {
        const struct finding *finding = &findings->items[i];

        if (finding->rule == rule && finding->result == FINDING_VIOLATION) {
            AUTO_FREE char *title = finding_title(finding, &judgement->subject);
            AUTO_FREE char *detail = finding_detail(finding);

            text_printf(&text, " %s: %s.", title, with_remedy ? detail : finding->problem);
        }
    }
    return text_steal(&text);
}

/* Where repair is on and will not act, the Event says why. */
static char *appearance_new(struct inspection *inspection, size_t rule)
{
    const struct judgement *judgement = &inspection->judgement;
    AUTO_FREE char *problems = events_describe(judgement, rule, true);
    AUTO_TEXT struct text found = {0};
    bool repairs = subject_settings(&judgement->subject, rule).repair;

    text_append(&found, problems);
    weighing_describe(inspection, rule, &found);
    for (size_t i = 0; i < judgement->findings.count && repairs; i++) {
        const struct finding *finding = &judgement->findings.items[i];
        const char *obstacle = inspection->decision.plans[i].obstacle;

        if (finding->rule == rule && finding->result == FINDING_VIOLATION && obstacle != NULL) {
            return text_format("%.800s It is not repaired: %s.", found.data, obstacle);
        }
    }
    return text_steal(&found);
}

/* Another controller may have repaired it, or have announced drift that our cache has yet to show.
 */
static bool is_sure_of_clearing(struct inspection *inspection, size_t rule)
{
    struct state *state = &inspection->context->state;
    AUTO_SECOND_LOOK struct second_look look = {0};
    struct error ignored;

    if (inspection->is_early || (inspection->record.repair.attempt.rules & RULE_BIT(rule)) != 0 ||
        is_pausing(inspection)) {
        return false;
    }
    if (!state_refresh(state, inspection->key, &ignored)) {
        return back_off(inspection);
    }
    if (!text_equal(state_get(state, inspection->key), inspection->record.text)) {
        inspection_again_at(inspection, inspection->now_ms);
        return false;
    }
    return (inspection->seen_drift & RULE_BIT(rule)) != 0 ||
           (second_look_take(inspection, &look, &ignored) == KUBE_OK &&
            findings_count(&look.judgement.findings, rule, FINDING_VIOLATION) == 0 &&
            findings_count(&look.judgement.findings, rule, FINDING_UNKNOWN) == 0) ||
           back_off(inspection);
}

/* Findings that were low, and have been more than that for the grace period. */
static bool has_risen(struct inspection *inspection, size_t rule)
{
    return (inspection->record.reported_low & inspection->serious & RULE_BIT(rule)) != 0 &&
           !inspection_awaits(inspection,
                              inspection->status->weights[rule].risen_ms +
                                  subject_settings(&inspection->judgement.subject, rule).grace_ms);
}

static void announce_open(struct inspection *inspection, size_t rule)
{
    struct record *record = &inspection->record;
    uint64_t digest = inspection->status->digests[rule];
    bool is_serious = (inspection->serious & RULE_BIT(rule)) != 0;

    if (record->reported[rule] != digest || has_risen(inspection, rule)) {
        AUTO_FREE char *message = appearance_new(inspection, rule);
        AUTO_FREE char *gist = events_describe(&inspection->judgement, rule, true);

        if (!tell(inspection, "DriftFound", is_serious, message, gist)) {
            return;
        }
        AUTO_FREE char *problems = events_describe(&inspection->judgement, rule, false);
        AUTO_FREE char *start = text_format("%.*s", TOLD_BYTES, strchr(problems, ' ') + 1);

        doc_set(record->told, inspection->context->config->rules[rule]->name,
                doc_printable_new(start));
        record->reported[rule] = digest;
        record->reported_low &= ~RULE_BIT(rule);
    }
    record->reported_low |= is_serious ? 0 : RULE_BIT(rule);
}

/* On the kind's CRD, so that it has one name whichever object meets the kind first. */
static bool send_forbidden_kind(const struct inspection *inspection)
{
    struct kube_client *client = inspection->context->client;
    int64_t deadline_ms = kube_deadline_ms();
    AUTO_FREE char *parts = text_copy(inspection->forbidden_kind);
    struct object_key key = key_split(parts);
    struct kube_resource resource;
    struct error ignored;

    if (kube_resolve(client, &(struct object_key){key.group, .kind = key.kind}, deadline_ms,
                     &resource, &ignored) != KUBE_OK) {
        return false;
    }
    AUTO_FREE char *name = text_format("%s.%s", resource.plural, key.group);
    AUTO_FREE char *title = subject_title(&inspection->judgement.subject);
    AUTO_FREE char *message = text_format(
        "The controller may not list and watch %s, so it finds no drift from any %s, such as "
        "that of %s. If the kind is newer than Holdfast's release, upgrade or sync the release. "
        "Otherwise add {group: %s, resource: %s} to the chart value extraOwners.",
        name, key.kind, title, key.group, resource.plural);
    AUTO_JSON json_object *crd = NULL;

    /* An aggregated API has none. */
    if (kube_get(client, &(struct object_key){CRD_GROUP, "v1", CRD_KIND, NULL, name},
                 SHAPE({"apiVersion", NULL}, {"kind", NULL},
                       {"metadata", SHAPE({"name", NULL}, {"uid", NULL})}),
                 deadline_ms, &crd, &ignored) != KUBE_OK) {
        crd = object_new(CRD_GROUP "/v1", CRD_KIND, NULL, name);
    }
    return events_send(client, crd,
                       &(struct event){"OwnerUnreadable", true, message, .occasion = name});
}

static void announce_forbidden_kind(struct inspection *inspection)
{
    struct table *told = &inspection->context->told_kinds;
    int64_t *since_ms = &inspection->status->forbidden_ms;

    if (inspection->forbidden_kind == NULL || table_has(told, inspection->forbidden_kind)) {
        *since_ms = 0;
        return;
    }
    *since_ms = *since_ms != 0 ? *since_ms : inspection->now_ms;
    if (!inspection_awaits(inspection, *since_ms + FORBIDDEN_WAIT_MS) && !is_pausing(inspection) &&
        (send_forbidden_kind(inspection) || back_off(inspection))) {
        table_put(told, inspection->forbidden_kind, NULL);
    }
}

void events_announce(struct inspection *inspection)
{
    const struct config *config = inspection->context->config;

    send_unsent(inspection);
    announce_forbidden_kind(inspection);
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        uint64_t *reported = &inspection->record.reported[rule];

        if ((inspection->past_grace & RULE_BIT(rule)) != 0) {
            announce_open(inspection, rule);
        } else if (*reported != 0 && inspection->status->digests[rule] == 0 &&
                   findings_count(&inspection->judgement.findings, rule, FINDING_UNKNOWN) == 0 &&
                   is_sure_of_clearing(inspection, rule)) {
            rule_set *rolling = &inspection->record.repair.rolling;
            bool is_ours = (*rolling & RULE_BIT(rule)) != 0;
            const char *name = config->rules[rule]->name;
            const char *told = doc_string_at(inspection->record.told, name);
            AUTO_FREE char *message =
                text_format("[%s] The drift is gone.%s%s", name, told != NULL ? " It was: " : "",
                            text_or(told, ""));

            if (events_tell(inspection, is_ours ? "Repaired" : "DriftCleared", false, message)) {
                *reported = 0;
                json_object_object_del(inspection->record.told, name);
                *rolling &= ~RULE_BIT(rule);
            }
        }
        inspection->record.reported_low &= *reported == 0 ? ~RULE_BIT(rule) : ALL_RULES;
    }
}
