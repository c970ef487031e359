#include "controller/second_look.h"

#include "base/clock.h"
#include "kube/cluster_watch.h"
#include "kube/live.h"
#include "policy/fields.h"

void second_look_done(struct second_look *look)
{
    judgement_done(&look->judgement);
    reading_done(&look->reading);
}

static enum kube_status read_live(const struct inspection *inspection, json_object **out,
                                  struct error *err)
{
    struct live live = {inspection->context->client, fields_for_audited_owner, kube_deadline_ms(),
                        .gets_by_list = true};
    struct object_query query = {.key = inspection->parts};

    if (!inspection->reading.is_of_owner) {
        return kube_get(live.client, &query.key, NULL, live.deadline_ms, out, err);
    }
    query.key.version = object_api(inspection->judgement.object).version;
    return live_get(&live, &query, out, err) != LOOKUP_UNKNOWN ? KUBE_OK : KUBE_FAILED;
}

enum kube_status second_look_take(const struct inspection *inspection, struct second_look *look,
                                  struct error *err)
{
    struct controller_context *context = inspection->context;
    AUTO_JSON json_object *object = NULL;
    AUTO_RECORD struct record record = {.uid = text_copy(inspection->record.uid),
                                        .memory = doc_copy(inspection->record.memory),
                                        .deleted_at = inspection->record.deleted_at};

    if (cluster_watch_of_nodes(context->cache).is_coming) {
        error_write(err, "the nodes have not been read yet");
        return KUBE_CONFLICT;
    }
    look->reading = (struct reading){context, .trusts_no_copy = true,
                                     .is_of_owner = inspection->reading.is_of_owner};
    enum kube_status status = read_live(inspection, &object, err);
    if (status != KUBE_OK && status != KUBE_NOT_FOUND) {
        return status;
    }
    look->judgement.subject = reading_subject(&look->reading);
    judgement_make(&look->judgement, &inspection->parts, object, &record, true);
    return KUBE_OK;
}
