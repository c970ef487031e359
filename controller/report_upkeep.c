#include "controller/report_upkeep.h"

#include <stdlib.h>

#include "policy/repair.h"

enum {
    DISCOVERY_LAG_MS = 10000,
    UNSETTLED_RETRY_MS = 2000,
};

static const struct report_kind report_kinds[REPORT_KINDS] = {
    {"wgpolicyk8s.io", "v1alpha2", "ClusterPolicyReport", "clusterpolicyreports.wgpolicyk8s.io"},
    {"wgpolicyk8s.io", "v1alpha2", "PolicyReport", "policyreports.wgpolicyk8s.io"},
    {"openreports.io", "v1alpha1", "ClusterReport", "clusterreports.openreports.io"},
    {"openreports.io", "v1alpha1", "Report", "reports.openreports.io"},
};

const struct report_kind *report_kind_of(size_t api, bool is_namespaced)
{
    return &report_kinds[api * 2 + is_namespaced];
}

static struct lookup_key crd_of(const struct report_kind *kind)
{
    return (struct lookup_key){CRD_GROUP, "v1", CRD_KIND, .name = kind->crd};
}

void report_upkeep_done(struct report_upkeep *upkeep)
{
    table_done(&upkeep->stored);
}

struct report_absence report_upkeep_absence(const struct report_upkeep *upkeep,
                                            const struct report_kind *kind)
{
    return upkeep->absences[kind - report_kinds];
}

void report_upkeep_note_absence(struct report_upkeep *upkeep, const struct report_kind *kind,
                                int64_t now_ms)
{
    struct lookup_key crd = crd_of(kind);
    bool is_watched = cache_expect(upkeep->cache, &crd, false);
    bool is_settled = now_ms >= upkeep->unsettled_until_ms[kind - report_kinds];
    int64_t until_ms = now_ms + (is_settled ? REPORT_RETRY_MS : UNSETTLED_RETRY_MS);

    upkeep->absences[kind - report_kinds] =
        (struct report_absence){until_ms, is_watched && is_settled ? NEVER : until_ms};
}

void report_upkeep_note_stored(struct report_upkeep *upkeep, const struct report_kind *kind,
                               const struct lookup_key *report, const char *object)
{
    AUTO_FREE char *name = lookup_key_print(report);
    struct lookup_key crd = crd_of(kind);
    AUTO_FREE char *crd_name = lookup_key_print(&crd);

    /* An aggregated API server has no CRD to announce it, and the other objects are waiting. */
    if (report_upkeep_absence(upkeep, kind).believed_until_ms != 0) {
        cache_note_change(upkeep->cache, crd_name);
    }
    upkeep->stored.free_value = free;
    table_put(&upkeep->stored, name, text_copy(object));
    cache_expect(upkeep->cache, report, false);
}

void report_upkeep_forget(struct report_upkeep *upkeep, const struct lookup_key *report)
{
    AUTO_FREE char *name = lookup_key_print(report);

    if (table_has(&upkeep->stored, name)) {
        cache_stop_expecting(upkeep->cache, report, false);
        table_remove(&upkeep->stored, name);
    }
}

enum report_presence report_upkeep_presence(struct report_upkeep *upkeep,
                                            const struct lookup_key *report)
{
    AUTO_FREE char *name = lookup_key_print(report);

    if (!table_has(&upkeep->stored, name)) {
        return REPORT_GONE;
    }
    return cache_expect(upkeep->cache, report, false) ? REPORT_PRESENT : REPORT_UNWATCHED;
}

static bool note_crd_change(struct report_upkeep *upkeep, const char *name, int64_t now_ms)
{
    for (size_t i = 0; i < REPORT_KINDS; i++) {
        struct lookup_key crd = crd_of(&report_kinds[i]);

        if (text_equal(name, crd.name)) {
            AUTO_FREE char *version = cache_expected_version(upkeep->cache, &crd, false);

            upkeep->absences[i] = (struct report_absence){0};
            upkeep->unsettled_until_ms[i] = version != NULL ? now_ms + DISCOVERY_LAG_MS : 0;
            return true;
        }
    }
    return false;
}

bool report_upkeep_note_change(struct report_upkeep *upkeep, const char *key, struct queue *queue,
                               int64_t now_ms)
{
    const char *object = table_get(&upkeep->stored, key);

    if (object == NULL) {
        return text_starts_with(key, CRD_GROUP "/") &&
               note_crd_change(upkeep, strrchr(key, '/') + 1, now_ms);
    }
    AUTO_FREE char *text = text_copy(key);
    struct lookup_key report = lookup_key_split(text);
    AUTO_FREE char *version = cache_expected_version(upkeep->cache, &report, false);
    if (version == NULL) {
        queue_add(queue, object, now_ms);
        report_upkeep_forget(upkeep, &report);
    }
    return false;
}
