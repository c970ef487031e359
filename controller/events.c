#include "controller/events.h"

#include <inttypes.h>

#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"
#include "controller/second_look.h"
#include "policy/impact.h"

enum {
    MESSAGE_BYTES = 1000,
    MOST_UNSENT = 16,
    FIRST_RETRY_MS = 2000
};

static json_object *event_new(const json_object *object, const char *namespace,
                              const struct event *event)
{
    const char *uid = doc_string_at(object, "metadata", "uid");
    AUTO_FREE char *identity =
        text_format("%s %s %s", text_or(uid, ""), event->reason, event->occasion);
    AUTO_FREE char *name = text_format("holdfast.%s", digest_of(identity).hex);
    AUTO_FREE char *message = text_format("%.*s", MESSAGE_BYTES, event->message);
    json_object *doc = object_new("v1", "Event", namespace, name);
    struct timestamp now = clock_format(time(NULL));

    doc_set(doc, "involvedObject", object_reference_new(object));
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
    struct kube_ref ref = {"", "v1", "Event", text_or(object_namespace(object), "default"), NULL};
    AUTO_JSON json_object *doc = event_new(object, ref.namespace, event);
    struct error err;
    enum kube_status status =
        kube_create(client, &ref, doc, clock_now_ms() + REQUEST_TIMEOUT_MS, NULL, &err);

    if (status == KUBE_FAILED || status == KUBE_REFUSED) {
        log_warn("cannot write an Event", "reason", event->reason, "kind",
                 doc_string_at(object, "kind"), "namespace", object_namespace(object), "name",
                 object_name(object), "cause", err.message);
        return false;
    }
    if (status != KUBE_CONFLICT) {
        log_at(event->warning ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "event", "reason", event->reason,
               "kind", doc_string_at(object, "kind"), "namespace", object_namespace(object), "name",
               object_name(object), "detail", event->message, "notStored",
               status != KUBE_OK ? err.message : NULL);
    }
    return true;
}

static bool is_pausing(struct inspection *inspection)
{
    int64_t until_ms = inspection->status->event_backoff.until_ms;

    inspection_again_at(inspection, inspection->now_ms < until_ms ? until_ms : NEVER);
    return inspection->now_ms < until_ms;
}

/* Always false. */
static bool back_off(struct inspection *inspection)
{
    inspection_again_at(inspection, backoff_fail(&inspection->status->event_backoff, clock_now_ms(),
                                                 FIRST_RETRY_MS));
    return false;
}

/* `gist` is the part of the message that another controller would word alike. */
static bool tell(struct inspection *inspection, const char *reason, bool warning,
                 const char *message, const char *gist)
{
    AUTO_FREE char *occasion = text_format("%" PRId64 " %s", inspection->record.events + 1, gist);

    if (is_pausing(inspection)) {
        return false;
    }
    if (!events_send(inspection->context->client, inspection->judgement.object,
                     &(struct event){reason, warning, message, occasion})) {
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
        doc_append(status->unsent_events, kept);
    }
}

static void send_unsent(struct inspection *inspection)
{
    AUTO_JSON json_object *unsent = STEAL(inspection->status->unsent_events);

    DOC_EACH_ITEM (kept, unsent) {
        events_report_act(inspection, &(struct event){doc_string_at(kept.value, "reason"), false,
                                                      doc_string_at(kept.value, "message"),
                                                      doc_string_at(kept.value, "occasion")});
    }
}

char *events_describe(const struct judgement *judgement, size_t rule, bool with_remedy)
{
    const struct findings *findings = &judgement->findings;
    AUTO_FREE char *title = subject_title(&judgement->subject);
    struct text text = {0};

    text_printf(&text, "[%s]", judgement->subject.config->rules[rule]->name);
    for (size_t i = 0; i < findings->count && text.size < MESSAGE_BYTES; i++) {
        const struct finding *finding = &findings->items[i];

        if (finding->rule == rule && finding->result == FINDING_VIOLATION) {
            AUTO_FREE char *detail = finding_detail(finding);

            text_printf(&text, " %s: %s.", title, with_remedy ? detail : finding->problem);
        }
    }
    return text_steal(&text);
}

static void append_cost(const struct inspection *inspection, size_t rule, struct text *out)
{
    const struct controller_context *context = inspection->context;
    const struct findings *findings = &inspection->judgement.findings;
    struct live_lookup live = {context->client, .deadline_ms = clock_now_ms() + REQUEST_TIMEOUT_MS};
    struct lookup lookup = {live_lookup_get, &live};
    struct subject subject = inspection->judgement.subject;

    subject.lookup = &lookup;
    subject.nodes = (struct node_source){cluster_watch_nodes, context->sources.watch};
    for (size_t i = 0; i < findings->count; i++) {
        if (findings->items[i].rule == rule &&
            impact_applies(context->config, &findings->items[i])) {
            AUTO_JSON json_object *impact = impact_new(&subject, findings, rule);

            impact_describe(impact, context->config->rules[rule], out);
            return;
        }
    }
}

/* Where repair is on and will not act, the Event says why. */
static char *appearance_new(const struct inspection *inspection, size_t rule)
{
    const struct judgement *judgement = &inspection->judgement;
    AUTO_FREE char *problems = events_describe(judgement, rule, true);
    AUTO_TEXT struct text found = {0};
    bool repairs = subject_settings(&judgement->subject, rule).repair;

    text_append(&found, problems);
    append_cost(inspection, rule, &found);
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
            findings_count(&look.judgement.findings, rule, FINDING_VIOLATION) == 0) ||
           back_off(inspection);
}

void events_announce(struct inspection *inspection)
{
    const struct config *config = inspection->context->config;

    send_unsent(inspection);
    for (size_t rule = 0; rule < config->rule_count; rule++) {
        uint64_t digest = inspection->status->digests[rule];
        uint64_t *reported = &inspection->record.reported[rule];

        if ((inspection->past_grace & RULE_BIT(rule)) != 0 && *reported != digest) {
            AUTO_FREE char *message = appearance_new(inspection, rule);
            AUTO_FREE char *gist = events_describe(&inspection->judgement, rule, true);

            *reported = tell(inspection, "DriftFound", true, message, gist) ? digest : *reported;
        } else if (*reported != 0 && digest == 0 &&
                   findings_count(&inspection->judgement.findings, rule, FINDING_UNKNOWN) == 0 &&
                   is_sure_of_clearing(inspection, rule)) {
            rule_set *rolling = &inspection->record.repair.rolling;
            bool is_ours = (*rolling & RULE_BIT(rule)) != 0;
            AUTO_FREE char *message =
                text_format("[%s] The drift is gone.", config->rules[rule]->name);

            if (events_tell(inspection, is_ours ? "Repaired" : "DriftCleared", false, message)) {
                *reported = 0;
                *rolling &= ~RULE_BIT(rule);
            }
        }
    }
}
