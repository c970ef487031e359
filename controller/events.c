#include "controller/events.h"

#include <inttypes.h>
#include <string.h>

#include "audit/plan.h"
#include "base/clock.h"
#include "base/digest.h"
#include "base/log.h"

enum {
    MESSAGE_BYTES = 1000,
    RETRY_MS = 2000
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

    if (status != KUBE_FAILED && status != KUBE_REFUSED && status != KUBE_CONFLICT) {
        log_at(event->warning ? LOG_LEVEL_WARN : LOG_LEVEL_INFO, "event", "reason", event->reason,
               "kind", doc_string_at(object, "kind"), "namespace", object_namespace(object), "name",
               object_name(object), "detail", event->message, "notStored",
               status != KUBE_OK ? err.message : NULL);
    }
    return status != KUBE_FAILED && status != KUBE_REFUSED;
}

bool events_tell(struct inspection *inspection, const char *reason, bool warning,
                 const char *message)
{
    int64_t number = doc_int_at(inspection->record, "events") + 1;
    AUTO_FREE char *occasion = text_format("%" PRId64 " %s", number, message);

    if (!events_send(inspection->context->client, inspection->subject.object,
                     &(struct event){reason, warning, message, occasion})) {
        inspection_again_at(inspection, inspection->now_ms + RETRY_MS);
        return false;
    }
    doc_set_int(inspection->record, "events", number);
    return true;
}

char *events_describe(const struct findings *findings, enum rule_id rule, bool with_way_out)
{
    struct text text = {0};

    text_printf(&text, "[%s]", config_rule_name(rule));
    for (size_t i = 0; i < findings->count && text.size < MESSAGE_BYTES; i++) {
        if (findings->items[i].rule == rule && findings->items[i].result == FINDING_VIOLATION) {
            const char *message = findings->items[i].message;
            const char *way_out = with_way_out ? NULL : strrchr(message, ';');

            text_printf(&text, " %.*s.",
                        way_out != NULL ? (int)(way_out - message) : (int)strlen(message), message);
        }
    }
    return text_steal(&text);
}

/* Where repair is on and will not act, the Event says why. */
static char *appearance_new(const struct inspection *inspection, enum rule_id rule)
{
    AUTO_FREE char *found = events_describe(&inspection->findings, rule, true);

    for (size_t i = 0;
         i < inspection->findings.count && inspection->context->config->rules[rule].repair; i++) {
        const struct finding *finding = &inspection->findings.items[i];
        const char *obstacle = plan_for(&inspection->subject, finding).obstacle;

        if (finding->rule == rule && finding->result == FINDING_VIOLATION && obstacle != NULL) {
            return text_format("%.800s It is not repaired: %s.", found, obstacle);
        }
    }
    return STEAL(found);
}

void events_announce(struct inspection *inspection)
{
    for (enum rule_id rule = 0; rule < RULE_COUNT; rule++) {
        const struct standing *standing = &inspection->tracked->rules[rule];
        const char *name = config_rule_name(rule);
        int64_t reported = doc_int_at(inspection->record, "reported", name);

        if (standing->ripe && reported != (int64_t)standing->digest) {
            AUTO_FREE char *message = appearance_new(inspection, rule);

            if (events_tell(inspection, "DriftFound", true, message)) {
                doc_set_int(doc_ensure_object(inspection->record, "reported"), name,
                            (int64_t)standing->digest);
            }
        } else if (reported != 0 && standing->digest == 0 && standing->unknowns == 0) {
            AUTO_FREE char *message = text_format("[%s] The drift is gone.", name);

            if (events_tell(inspection, "DriftCleared", false, message)) {
                json_object_object_del(doc_at(inspection->record, "reported"), name);
            }
        }
    }
}
