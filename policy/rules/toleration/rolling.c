#include "policy/rules/toleration/rolling.h"

#include "policy/rollout_mark.h"

/* Webhooks overwrite these: to pin or mirror images, or over the API server's defaults. */
static const char *const often_rewritten[] = {"image",     "imagePullPolicy", "resources",
                                              "dnsPolicy", "schedulerName",   NULL};

static bool has_news(const json_object *value, const json_object *old)
{
    size_t next_old = 0;

    DOC_EACH_MEMBER (member, value) {
        if (!text_matches_any(often_rewritten, member.key) &&
            has_news(member.value, doc_at(old, member.key))) {
            return true;
        }
    }
    DOC_EACH_ITEM (item, value) {
        while (next_old < doc_count(old) && has_news(item.value, doc_item(old, next_old))) {
            next_old++;
        }
        if (next_old++ >= doc_count(old)) {
            return true;
        }
    }
    return doc_count(value) == 0 && !doc_is_empty(value) && !doc_equal(value, old);
}

static const json_object *metadata_of(const struct subject *subject, const json_object *workload)
{
    return doc_at(kind_template(subject->kind, workload), "metadata");
}

bool rolling_is_announced(const struct subject *subject)
{
    return subject->old == NULL ||
           has_news(doc_at(metadata_of(subject, subject->object), "annotations"),
                    doc_at(metadata_of(subject, subject->old), "annotations"));
}

bool rolling_is_certain(const struct subject *subject, const struct ledger *ledger)
{
    return subject->old == NULL ||
           has_news(metadata_of(subject, subject->object), metadata_of(subject, subject->old)) ||
           has_news(ledger->own, ledger->own_before);
}

bool rolling_is_ruled_out(const struct subject *subject, const struct ledger *ledger)
{
    AUTO_JSON json_object *template =
        doc_shallow_copy(kind_template(subject->kind, subject->object));
    AUTO_JSON json_object *kept = ledger_pod_new(ledger, ledger->kept);
    json_object *pod = doc_shallow_copy(kept);

    for (const char *const *field = DOC_PATH("tolerations", "affinity"); *field != NULL; field++) {
        if (doc_is_empty(doc_at(pod, *field))) {
            json_object_object_del(pod, *field);
        }
    }
    doc_set(template, "spec", pod);
    return subject->old != NULL &&
           !rollout_mark_aside_changes(template, kind_template(subject->kind, subject->old));
}
