#include "controller/second_look.h"

#include "base/clock.h"

void second_look_done(struct second_look *look)
{
    judgement_done(&look->judgement);
    lookup_done(&look->lookup);
    reading_done(&look->reading);
}

enum kube_status second_look_take(const struct inspection *inspection, struct second_look *look,
                                  struct error *err)
{
    struct controller_context *context = inspection->context;
    AUTO_JSON json_object *object = NULL;
    AUTO_RECORD struct record record = {.uid = text_copy(inspection->record.uid),
                                        .memory = doc_copy(inspection->record.memory),
                                        .deleted_at = inspection->record.deleted_at};
    struct cache_state nodes = cache_state(context->view.cache, STORE_NODES_KEY, NULL);

    if (nodes.is_followed && !nodes.is_readable && !nodes.is_forbidden) {
        error_write(err, "the nodes have not been read yet");
        return KUBE_CONFLICT;
    }
    look->reading = (struct reading){&context->view, .trusts_no_copy = true};
    look->lookup = (struct lookup){&reading_source, .context = &look->reading};
    enum kube_status status = kube_get(context->client, &inspection->parts, NULL,
                                       clock_now_ms() + REQUEST_TIMEOUT_MS, &object, err);
    if (status != KUBE_OK && status != KUBE_NOT_FOUND) {
        return status;
    }
    look->judgement.subject = (struct subject){.config = context->config,
                                               .lookup = &look->lookup,
                                               .now = time(NULL),
                                               .secret_key = context->secret_key};
    judgement_make(&look->judgement, &inspection->parts, object, &record, true);
    return KUBE_OK;
}
