#include "controller/second_look.h"

#include "base/clock.h"

void second_look_done(struct second_look *look)
{
    judgement_done(&look->judgement);
    reading_done(&look->reading);
}

/* The API server has no index, and knows nothing of what was learned. */
static enum lookup_status get(void *context, const struct lookup_key *key, json_object **out,
                              struct error *why)
{
    struct second_look *look = context;

    if (key->topic == LOOKUP_INDEX || key->topic == LOOKUP_LINKS) {
        return reading_get(&look->reading, key, out, why);
    }
    /* Of most kinds of owner, the controller may only list and watch. */
    return key->topic == LOOKUP_OWNER && sources_watch_owners_of(key->group)
               ? live_lookup_get_by_list(&look->live, key, out, why)
               : live_lookup_get(&look->live, key, out, why);
}

enum kube_status second_look_take(const struct inspection *inspection, struct second_look *look,
                                  struct error *err)
{
    struct controller_context *context = inspection->context;
    struct object_key ref = inspection_ref(inspection);
    AUTO_JSON json_object *object = NULL;
    AUTO_RECORD struct record record = {.uid = text_copy(inspection->record.uid),
                                        .memory = doc_copy(inspection->record.memory),
                                        .deleted_at = inspection->record.deleted_at};

    if (!cluster_watch_has_settled(context->sources.watch)) {
        error_write(err, "the nodes have not been read yet");
        return KUBE_CONFLICT;
    }
    look->live = (struct live_lookup){context->client, fields_for_audited_owner,
                                      clock_now_ms() + REQUEST_TIMEOUT_MS, false};
    look->reading.sources = &context->sources;
    look->lookup = (struct lookup){get, look};
    enum kube_status status =
        kube_get(context->client, &ref, NULL, look->live.deadline_ms, &object, err);
    if (status != KUBE_OK && status != KUBE_NOT_FOUND) {
        return status;
    }
    look->judgement.subject =
        (struct subject){.config = context->config,
                         .lookup = &look->lookup,
                         .nodes = {cluster_watch_nodes, .context = context->sources.watch},
                         .now = time(NULL),
                         .secret_key = context->secret_key};
    judgement_make(&look->judgement, &inspection->parts, object, &record, true);
    return KUBE_OK;
}
