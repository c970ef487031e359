/* Kubernetes Events on the objects that the controller judges. */
#pragma once

#include "controller/inspection.h"

struct event {
    const char *reason;
    bool warning;
    const char *message;
    /* The same object, reason and occasion make the same name, so a controller that was killed, or
     * a second one, cannot say a thing twice. */
    const char *occasion;
    bool is_by_name; /* the occasion names the object, whose UID may change meanwhile */
    /* Unless NULL, the workload that has the same Event, and of which the log has told. */
    const json_object *related;
};

/* False if it should be tried again. The object needs its apiVersion, kind, name and UID. */
bool events_send(struct kube_client *client, const json_object *object, const struct event *event);

/* An Event on the inspected object, counted in its record. If it fails, the object is looked at
 * again after a pause that grows. */
bool events_tell(struct inspection *inspection, const char *reason, bool warning,
                 const char *message);

/* An Event about something that was done, and cannot be told from the object later. If it fails, it
 * is kept in memory and sent with a later inspection. */
void events_report_act(struct inspection *inspection, const struct event *event);

/* The messages of a rule's violations, joined. */
char *events_describe(const struct judgement *judgement, size_t rule, bool with_remedy);

/* Says which findings have appeared or cleared since the record last knew, and names each kind of
 * owner that may not be read once. */
void events_announce(struct inspection *inspection);
