#include "server/webhook.h"

#include <errno.h>

#include "base/clock.h"
#include "policy/fields.h"
#include "server/staleness.h"
#include "server/telemetry.h"

enum {
    LOOKUP_DEADLINE_MS = 2000
};

/* An answer takes up to forty times its size as a tree, so few reviews may hold a large one. */
static const struct {
    size_t above_bytes;
    unsigned most_reviews;
} tiers[WEBHOOK_TIERS] = {{32 * KIB, 8}, {192 * KIB, 2}};

/* One review on its way to an answer. It changes threads, and is on one at a time. */
struct call {
    struct http_job job;
    struct webhook *webhook;
    enum stage stage;
    struct review review;
    int64_t arrived_us;
    int64_t deadline_ms;
    size_t turns; /* it has one in each of the first so many tiers */
};

static struct decision decide(const struct call *call, struct reads *reads)
{
    AUTO_LOOKUP struct lookup lookup = {&reads_source, reads, .is_offline = reads->cache == NULL};

    return admission_decide(
        &call->review, review_subject(&call->review, call->webhook->config, &lookup), call->stage);
}

static void answer(struct call *call, const struct decision *decision, struct http_reply *reply)
{
    reply->status = 200;
    reply->content_type = "application/json";
    verdict_write(&decision->verdict, call->review.uid, &reply->body);
    telemetry_note_admission(call->webhook->config, &call->review, call->stage, decision,
                             clock_now_us() - call->arrived_us);
}

/* The rest of the answer waits in the socket. A review takes the tiers in order, and keeps its
 * turns for all that it reads next, so no two wait for each other. */
static bool await_turns(void *context, size_t buffered_bytes, struct error *why)
{
    struct call *call = context;
    struct timespec deadline = clock_timespec(call->deadline_ms);

    while (call->turns < WEBHOOK_TIERS && buffered_bytes > tiers[call->turns].above_bytes) {
        if (sem_clockwait(&call->webhook->turns[call->turns], CLOCK_MONOTONIC, &deadline) == 0) {
            call->turns++;
        } else if (errno != EINTR) {
            return error_set(why, "Holdfast is reading too many large objects at once");
        }
    }
    return true;
}

static void finish(struct http_job *job, bool may_wait, struct http_reply *reply)
{
    AUTO_FREE struct call *call = (struct call *)job;
    struct kube_client client = *call->webhook->cache->client;
    struct live live = {&client, fields_for_lookup, call->deadline_ms, .under_chart = true};
    struct reads reads = {call->webhook->cache, may_wait ? &live : NULL,
                          .refusal = "Holdfast has too many requests waiting"};

    client.gate = (struct kube_gate){await_turns, call};
    struct decision decision = decide(call, &reads);
    answer(call, &decision, reply);
    decision_done(&decision);
    while (call->turns > 0) {
        sem_post(&call->webhook->turns[--call->turns]);
    }
    review_done(&call->review);
}

/* The API server says how long it will wait. Leave it a quarter of that. */
static int64_t lookup_budget_ms(const char *timeout)
{
    int64_t timeout_ms = 0;
    struct error ignored;

    if (timeout == NULL || !clock_parse_duration(timeout, &timeout_ms, &ignored) ||
        timeout_ms * 3 / 4 > LOOKUP_DEADLINE_MS) {
        return LOOKUP_DEADLINE_MS;
    }
    return timeout_ms * 3 / 4;
}

/* Rules are pure, so try them with what the watches have first: most reviews are answered without
 * leaving the listener's thread, and the rest are judged again where they may wait. */
static bool answer_at_once(struct call *call, struct http_reply *reply)
{
    struct reads reads = {call->webhook->cache, .refusal = "Holdfast is running with no cluster",
                          .takes_copies = true};
    AUTO_DECISION struct decision decision = decide(call, &reads);

    if ((reads.cache != NULL && reads.was_refused) ||
        (reads.gave_a_copy &&
         !staleness_is_harmless(call->webhook->config, &call->review, call->stage, &decision))) {
        return false;
    }
    answer(call, &decision, reply);
    return true;
}

struct http_job *webhook_handle(const struct route *route, const struct http_request *request,
                                struct http_reply *reply)
{
    struct webhook *webhook = route->context;
    enum stage stage = route->variant;
    struct call call = {.webhook = webhook, .stage = stage, .arrived_us = request->arrived_us};
    struct error err;

    if (!review_parse(webhook->config, request->body, request->size, stage, &call.review, &err)) {
        http_reply_text(reply, 400, "not a usable AdmissionReview: %s", err.message);
    } else if (!answer_at_once(&call, reply)) {
        struct call *waiting = memory_new(sizeof *waiting);

        *waiting = call;
        waiting->job = (struct http_job){call.review.tree_bytes, finish};
        waiting->deadline_ms = request->arrived_us / 1000 + lookup_budget_ms(request->timeout);
        return &waiting->job;
    }
    review_done(&call.review);
    return NULL;
}

void webhook_init(struct webhook *webhook)
{
    for (size_t i = 0; i < WEBHOOK_TIERS; i++) {
        sem_init(&webhook->turns[i], 0, tiers[i].most_reviews);
    }
}
