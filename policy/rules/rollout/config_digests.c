#include "policy/rules/rollout/config_digests.h"

#include <string.h>

#include "base/clock.h"
#include "base/digest.h"
#include "model/workload.h"
#include "policy/rules/rollout/stale_pods.h"
#include "policy/rules/rollout/uses.h"

enum {
    /* By then a new controller has looked at every workload, so what it sees is new. */
    FIRST_PASS_S = 120,
    WATCH_DELAY_S = 5,
};

static const struct shape content_shape[] = {
    {"metadata", SHAPE({"managedFields", object_write_times_shape}, {"resourceVersion", NULL},
                       {"annotations", reloaders_annotations_shape})},
    {"data", NULL},
    {"binaryData", NULL},
    {0},
};

/* Whether a rollout has begun since the latest pending change. Records store the number. */
enum answer {
    ANSWER_NONE,
    ANSWER_PROMPT, /* within the grace period, so that there is no finding yet */
    ANSWER_LATE,
};

struct comparison {
    const struct subject *subject;
    const json_object *recorded;
    const json_object *was_pending; /* digests of changes that were seen before now */
    bool rolled;                    /* since the record was made */
    json_object *digests;           /* of what its pods have */
    json_object *pending;
    struct moment change;  /* the latest of the pending ones */
    bool has_known_change; /* the record says when the pending ones that it has happened */
    bool came_unseen;      /* so its time may be that of a later write of something else */
    time_t confirmed;      /* when the recorded digests were known to be current; or 0 */
    time_t written;        /* the latest write of any source */
    bool has_new_pods;     /* it has rolled since first_revision */
    bool lacks_rollout;    /* none has begun since one of the pending ones */
    bool is_copied;        /* a pending one can reach its pods in no way but a restart */
    enum answer answer;
    const char *first_revision; /* that the workload had when its pods became stale; or NULL */
    time_t found;               /* when that became a finding; or 0 */
    struct stale_pods pods;
    struct text changed;
    struct text all;
    struct error unknown;
};

static bool is_secret(const char *title)
{
    return text_starts_with(title, "Secret/");
}

/* The keys in use and their values, in an order that does not depend on the server's. */
static void append_content(const json_object *data, const json_object *use, struct text *out)
{
    AUTO_FREE const char **keys = memory_resize(NULL, doc_count(data), sizeof *keys);
    size_t count = 0;

    DOC_EACH_MEMBER (member, data) {
        if (doc_true_at(use, "all") || doc_at(use, "keys", member.key) != NULL) {
            keys[count++] = member.key;
        }
    }
    text_sort(keys, count);
    for (size_t i = 0; i < count; i++) {
        text_printf(out, "%s=%s\n", keys[i], doc_print(doc_at(data, keys[i])));
    }
    text_append(out, "\n");
}

/* A digest starts with its key's own, so that a lost key does not look like a change to every
 * Secret. */
static char *digest_new(const json_object *source, const json_object *use, const char *key)
{
    AUTO_TEXT struct text content = {0};

    append_content(doc_object_at(source, "data"), use, &content);
    append_content(doc_object_at(source, "binaryData"), use, &content);
    return text_format("%.8s:%s", key != NULL ? digest_keyed(key, "").hex : "",
                       digest_keyed(key, content.data).hex);
}

static bool comparable(const char *a, const char *b)
{
    return a != NULL && strncmp(a, b, strcspn(b, ":") + 1) == 0;
}

/* New pods would not start without it, so a rollout would take the old ones down for nothing. */
static bool lacks_required(const json_object *source, const json_object *use)
{
    DOC_EACH_MEMBER (key, doc_at(use, "keys")) {
        if (doc_true(key.value) && doc_at(source, "data", key.key) == NULL &&
            doc_at(source, "binaryData", key.key) == NULL) {
            return true;
        }
    }
    return source == NULL && doc_true_at(use, "required");
}

/* No earlier than the start of its last rollout. */
static time_t last_rollout(const json_object *workload)
{
    time_t latest = object_last_write(workload, "f:spec");
    const json_object *progress = object_condition(workload, "Progressing");
    time_t progressed = 0;

    return clock_parse(doc_string_at(progress, "lastUpdateTime"), &progressed) &&
                   progressed > latest
               ? progressed
               : latest;
}

static time_t last_data_write(const json_object *source)
{
    time_t data = object_last_write(source, "f:data");
    time_t binary = object_last_write(source, "f:binaryData");

    return data > binary ? data : binary;
}

/* A change that was seen before the rollout is in it. Only when both came unseen does managedFields
 * have to tell which was first, and it misses a write that only removes fields. */
static bool rolled_since(const struct comparison *comparison, const char *title, const char *digest,
                         const json_object *source)
{
    const struct subject *subject = comparison->subject;

    if (!comparison->rolled || workload_hold(subject->kind, subject->object) != NULL) {
        return false;
    }
    if (text_equal(doc_string_at(comparison->was_pending, title), digest)) {
        return true;
    }
    time_t rollout = last_rollout(subject->object);
    return rollout == 0 || last_data_write(source) <= rollout;
}

static bool read_source(struct comparison *comparison, const char *title, const json_object *use,
                        json_object **out)
{
    const struct subject *subject = comparison->subject;
    struct object_query query = {
        {"", "v1", is_secret(title) ? "Secret" : "ConfigMap", subject->namespace,
         strchr(title, '/') + 1},
        content_shape,
        /* What is read now is taken for what the new pods have, so it must not be older than they.
         */
        .age = comparison->rolled ? AGE_SINCE_SUBJECT : AGE_RECENT,
    };
    struct error why = {"there is no key for its digest"};

    if ((is_secret(title) && comparison->subject->secret_key == NULL) ||
        lookup_get(subject->lookup, &query, out, &why) == LOOKUP_UNKNOWN) {
        return error_set(&comparison->unknown, "%s is unknown (%s)", title, why.message);
    }
    return !lacks_required(*out, use) ||
           error_set(&comparison->unknown, "%s, or a key of it that its pods need, is missing",
                     title);
}

/* managedFields miss a write that only removes keys. Its time is then taken to be the earliest that
 * it can have been, since a pod that is thought stale may be restarted. */
static void note_change(struct comparison *comparison, const json_object *source, bool has_rolled)
{
    const struct subject *subject = comparison->subject;
    time_t written = last_data_write(source);
    bool is_dated = written != 0 && written >= comparison->confirmed;
    bool is_watched =
        subject->watched_since != 0 &&
        (written > subject->watched_since || subject->now - subject->watched_since > FIRST_PASS_S);
    struct moment change = {.at = comparison->confirmed + 1};

    if (has_rolled && !(is_dated && is_watched)) {
        /* The rollout may have changed only which keys are in use. */
        change.at = comparison->confirmed;
    } else if (is_dated) {
        change = (struct moment){written, object_version(source)};
        /* An older release's record has no time to weigh it against. */
        comparison->came_unseen |= !is_watched && comparison->confirmed != 0;
    } else if (is_watched && subject->now - WATCH_DELAY_S > change.at) {
        change.at = subject->now - WATCH_DELAY_S;
    }
    if (change.at >= comparison->change.at) {
        comparison->change = change;
    }
}

/* A rollout that came in time is left to finish. */
static bool is_being_answered(const struct comparison *comparison)
{
    const struct subject *subject = comparison->subject;

    return comparison->answer == ANSWER_PROMPT &&
           workload_is_rolling(subject->kind, subject->object) &&
           workload_hold(subject->kind, subject->object) == NULL;
}

/* Only the pods can tell that a change has arrived: a rollout may be undone halfway, and someone
 * may restart them without one. */
static void ask_pods(struct comparison *comparison)
{
    if (comparison->changed.size == 0 || comparison->unknown.message[0] != '\0' ||
        is_being_answered(comparison) ||
        !stale_pods_count(comparison->subject, comparison->change, &comparison->pods,
                          &comparison->unknown)) {
        return;
    }
    if (comparison->pods.stale > 0) {
        comparison->answer = comparison->answer == ANSWER_NONE ? ANSWER_NONE : ANSWER_LATE;
        comparison->found = comparison->found != 0 ? comparison->found : comparison->subject->now;
        return;
    }
    DOC_EACH_MEMBER (change, comparison->pending) {
        doc_set(comparison->digests, change.key, doc_share(change.value));
    }
    json_object_put(STEAL(comparison->pending));
    text_done(&comparison->changed);
}

static void compare_source(struct comparison *comparison, const char *title, const json_object *use)
{
    const char *recorded = doc_string_at(comparison->recorded, title);
    const char *was_pending = doc_string_at(comparison->was_pending, title);
    AUTO_JSON json_object *source = NULL;

    if (!read_source(comparison, title, use, &source)) {
        doc_set_string(comparison->digests, title,
                       comparison->rolled && was_pending == NULL ? NULL : recorded);
        doc_set_string(comparison->pending, title, was_pending);
        return;
    }
    AUTO_FREE char *digest =
        digest_new(source, use, is_secret(title) ? comparison->subject->secret_key : NULL);
    /* Once some pods have rolled, going back to the old content leaves those stale. */
    bool stale =
        comparable(recorded, digest) &&
        (!text_equal(recorded, digest) || (was_pending != NULL && comparison->has_new_pods)) &&
        !reloaders_roll_for(comparison->subject->kind, comparison->subject->object, title, source);

    doc_set_string(comparison->digests, title, stale ? recorded : digest);
    text_append(&comparison->all, digest);
    if (last_data_write(source) > comparison->written) {
        comparison->written = last_data_write(source);
    }
    if (!stale) {
        return;
    }
    bool has_rolled = rolled_since(comparison, title, digest, source);
    if (!comparison->has_known_change || !text_equal(was_pending, digest)) {
        note_change(comparison, source, has_rolled);
        comparison->answer = ANSWER_NONE;
    }
    comparison->lacks_rollout |= !has_rolled && comparison->answer == ANSWER_NONE;
    comparison->is_copied |= doc_true_at(use, "copied") && !doc_true_at(use, "mounted");
    doc_set_string(comparison->pending, title, digest);
    text_printf(&comparison->changed, "%s%s", comparison->changed.size > 0 ? ", " : "", title);
}

static void note_rollout(struct comparison *comparison, const char *revision)
{
    const struct subject *subject = comparison->subject;

    if (comparison->rolled && !comparison->lacks_rollout) {
        /* Both times are whole seconds. In doubt, it may have been reported. */
        bool is_late = comparison->found != 0 &&
                       (subject->now - comparison->found + 1) * 1000 > subject->settings.grace_ms;

        comparison->answer = is_late ? ANSWER_LATE : ANSWER_PROMPT;
        comparison->found = is_late ? comparison->found : 0;
    } else if (!comparison->has_known_change) {
        comparison->first_revision = revision;
    }
}

static void comparison_done(struct comparison *comparison)
{
    json_object_put(comparison->digests);
    json_object_put(comparison->pending);
    text_done(&comparison->changed);
    text_done(&comparison->all);
}

/* Each new time is a write of the state, so it moves only with the sources, and until the pods of a
 * revision have started. */
static void confirm(const struct comparison *comparison, json_object *memory)
{
    const struct subject *subject = comparison->subject;
    bool is_settled = doc_true_at(memory, CONFIRMED_KEY, "settled") && !comparison->rolled;

    if (doc_is_empty(comparison->digests)) {
        json_object_object_del(memory, CONFIRMED_KEY);
    } else if (doc_is_empty(comparison->pending) && comparison->unknown.message[0] == '\0' &&
               (!is_settled || comparison->written > comparison->confirmed ||
                !doc_equal(comparison->digests, comparison->recorded))) {
        json_object *confirmed = doc_ensure_object(memory, CONFIRMED_KEY);

        doc_set_int(confirmed, "at", subject->now);
        doc_set_bool(confirmed, "settled",
                     is_settled || workload_has_finished(subject->kind, subject->object, 0));
    }
}

static void remember(const struct comparison *comparison, const char *revision, json_object *memory)
{
    confirm(comparison, memory);
    json_object_object_del(memory, DIGESTS_KEY);
    json_object_object_del(memory, REVISION_KEY);
    json_object_object_del(memory, PENDING_KEY);
    json_object_object_del(memory, CHANGED_KEY);
    if (!doc_is_empty(comparison->pending) &&
        (comparison->change.at != 0 || comparison->answer != ANSWER_NONE)) {
        json_object *changed = doc_ensure_object(memory, CHANGED_KEY);

        doc_set_int(changed, "at", comparison->change.at);
        doc_set_int(changed, "version", comparison->change.version);
        doc_set_bool(changed, "unseen", comparison->came_unseen);
        doc_set_int(changed, "found", comparison->found);
        doc_set_int(changed, "answer", comparison->answer);
        doc_set_string(changed, "revision", comparison->first_revision);
    }
    if (!doc_is_empty(comparison->pending)) {
        doc_set(memory, PENDING_KEY, doc_share(comparison->pending));
    }
    if (!doc_is_empty(comparison->digests) && revision != NULL) {
        doc_set(memory, DIGESTS_KEY, doc_share(comparison->digests));
        doc_set_string(memory, REVISION_KEY, revision);
    }
}

static json_object *observed_new(const struct comparison *comparison, const char *revision)
{
    json_object *observed = doc_object_new();
    /* By its first revision, so that the finding stays the same while pods are being replaced. */
    AUTO_FREE char *marked =
        text_format("%s%s", text_or(comparison->first_revision, ""), text_string(&comparison->all));

    doc_set_string(observed, "revision", revision);
    doc_set_string(observed, "changed",
                   is_being_answered(comparison) ? NULL : comparison->changed.data);
    doc_set_bool(observed, "copied", comparison->is_copied);
    doc_set_bool(observed, "rolled", comparison->answer != ANSWER_NONE);
    doc_set_string(observed, "unknown", text_or(comparison->unknown.message, NULL));
    doc_set_bool(observed, "inferred",
                 comparison->came_unseen && comparison->pods.earliest > comparison->confirmed);
    doc_set_string(observed, "mark", digest_of(marked).hex);
    doc_set_int(observed, "stalePods", (int64_t)comparison->pods.stale);
    doc_set_int(observed, "pods", (int64_t)comparison->pods.all);
    return observed;
}

json_object *config_digests_observe(const struct subject *subject, json_object *memory)
{
    AUTO_JSON json_object *uses =
        uses_are_followed(subject) ? uses_new(subject->kind, subject->object) : NULL;
    AUTO_JSON json_object *before = doc_share(doc_at(memory, CHANGED_KEY));
    AUTO_FREE char *last_revision = text_copy(doc_string_at(memory, REVISION_KEY));
    const char *first_revision = text_or(doc_string_at(before, "revision"), last_revision);
    AUTO_FREE char *revision =
        text_copy(text_or(workload_revision(subject->kind, subject->object), last_revision));
    AUTO(comparison_done)
    struct comparison comparison = {
        .subject = subject,
        .recorded = doc_at(memory, DIGESTS_KEY),
        .was_pending = doc_at(memory, PENDING_KEY),
        .rolled = !text_equal(revision, last_revision),
        .digests = doc_object_new(),
        .pending = doc_object_new(),
        .change = {doc_int_at(before, "at"), doc_int_at(before, "version")},
        .has_known_change = before != NULL,
        .came_unseen = doc_true_at(before, "unseen"),
        .answer = (enum answer)doc_int_at(before, "answer"),
        .first_revision = first_revision,
        .found = doc_int_at(before, doc_at(before, "found") != NULL ? "found" : "at"),
        .has_new_pods =
            !text_equal(revision, first_revision) || doc_int_at(before, "answer") != ANSWER_NONE,
        .confirmed = doc_int_at(memory, CONFIRMED_KEY, "at"),
    };

    DOC_EACH_MEMBER (use, uses) {
        if (!is_secret(use.key) ||
            names_match(&subject->config->secret_namespaces, subject->namespace)) {
            compare_source(&comparison, use.key, use.value);
        }
    }
    note_rollout(&comparison, revision);
    ask_pods(&comparison);
    remember(&comparison, revision, memory);
    return observed_new(&comparison, revision);
}
