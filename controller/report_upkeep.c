#include "controller/report_upkeep.h"

#include <stdlib.h>

#include "base/clock.h"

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

static struct object_key crd_of(const struct report_kind *kind)
{
    return (struct object_key){CRD_GROUP, "v1", CRD_KIND, .name = kind->crd};
}

static bool follow(const struct report_upkeep *upkeep, const struct object_key *key)
{
    return cache_follow_changes(upkeep->cache,
                                &(struct object_key){key->group, key->version, .kind = key->kind});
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
    struct object_key crd = crd_of(kind);
    bool is_watched = follow(upkeep, &crd);
    bool is_settled = now_ms >= upkeep->unsettled_until_ms[kind - report_kinds];
    int64_t until_ms = now_ms + (is_settled ? REPORT_RETRY_MS : UNSETTLED_RETRY_MS);

    upkeep->absences[kind - report_kinds] =
        (struct report_absence){until_ms, is_watched && is_settled ? NEVER : until_ms};
}

void report_upkeep_note_stored(struct report_upkeep *upkeep, const struct report_kind *kind,
                               const struct object_key *report, const char *object)
{
    AUTO_FREE char *name = key_print(report);
    struct object_key crd = crd_of(kind);
    AUTO_FREE char *crd_name = key_print(&crd);

    /* An aggregated API server has no CRD to announce it, and the other objects are waiting. */
    if (report_upkeep_absence(upkeep, kind).believed_until_ms != 0) {
        changes_note(upkeep->changes, crd_name, NULL);
    }
    upkeep->stored.free_value = free;
    table_put(&upkeep->stored, name, text_copy(object));
    follow(upkeep, report);
}

void report_upkeep_forget(struct report_upkeep *upkeep, const struct object_key *report)
{
    AUTO_FREE char *name = key_print(report);

    table_remove(&upkeep->stored, name);
}

enum report_presence report_upkeep_presence(struct report_upkeep *upkeep,
                                            const struct object_key *report)
{
    AUTO_FREE char *name = key_print(report);

    if (!table_has(&upkeep->stored, name)) {
        return REPORT_GONE;
    }
    return follow(upkeep, report) ? REPORT_PRESENT : REPORT_UNWATCHED;
}

/* With no name, any of them may have changed. */
static bool note_crd_change(struct report_upkeep *upkeep, const char *name, const char *version)
{
    bool matters = false;

    for (size_t i = 0; i < REPORT_KINDS; i++) {
        if (name == NULL || text_equal(name, report_kinds[i].crd)) {
            upkeep->absences[i] = (struct report_absence){0};
            upkeep->unsettled_until_ms[i] = version != NULL ? clock_now_ms() + DISCOVERY_LAG_MS : 0;
            matters = true;
        }
    }
    return matters;
}

static void lose(struct report_upkeep *upkeep, const char *report, struct table *woken)
{
    if (table_has(&upkeep->stored, report)) {
        table_put(woken, table_get(&upkeep->stored, report), NULL);
        table_remove(&upkeep->stored, report);
    }
}

bool report_upkeep_note_change(struct report_upkeep *upkeep, const struct object_key *key,
                               const char *version, struct table *woken)
{
    AUTO_FREE char *changed = key->name != NULL ? key_print(key) : key_prefix_new(key);

    if (key->name == NULL) {
        TABLE_EACH (row, &upkeep->stored) {
            if (text_starts_with(row.key, changed)) {
                lose(upkeep, row.key, woken);
            }
        }
    } else if (version == NULL) {
        lose(upkeep, changed, woken);
    }
    return key_is_of(key, CRD_GROUP, CRD_KIND) && note_crd_change(upkeep, key->name, version);
}
