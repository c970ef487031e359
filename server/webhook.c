#include "server/webhook.h"

#include <stdlib.h>

#include "base/clock.h"
#include "policy/fields.h"
#include "server/staleness.h"
#include "server/telemetry.h"

/* An answer takes up to forty times its size as a tree, so few reviews may hold a large one. */
static const struct {
    size_t above_bytes;
    size_t most_reviews;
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
    AUTO_LOOKUP struct lookup lookup = {&reads_source, reads,
                                        .is_offline = reads->view->client == NULL};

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

static bool take_turn(struct call *call)
{
    struct webhook *webhook = call->webhook;
    size_t *taken = &webhook->turns[call->turns];
    size_t most = tiers[call->turns].most_reviews;

    pthread_mutex_lock(&webhook->lock);
    while (*taken == most &&
           clock_condition_wait(&webhook->turn_ended, &webhook->lock, call->deadline_ms)) {
    }
    bool is_free = *taken < most;
    *taken += is_free;
    call->turns += is_free;
    pthread_mutex_unlock(&webhook->lock);
    return is_free;
}

/* The rest of the answer waits in the socket. A review takes the tiers in order, and keeps its
 * turns for all that it reads next, so no two wait for each other. */
static bool await_turns(void *context, size_t buffered_bytes, struct error *why)
{
    struct call *call = context;

    while (call->turns < WEBHOOK_TIERS && buffered_bytes > tiers[call->turns].above_bytes) {
        if (!take_turn(call)) {
            return error_set(why, "Holdfast is reading too many large objects at once");
        }
    }
    return true;
}

static void end_turns(struct call *call)
{
    if (call->turns > 0) {
        pthread_mutex_lock(&call->webhook->lock);
        while (call->turns > 0) {
            call->webhook->turns[--call->turns]--;
        }
        pthread_cond_broadcast(&call->webhook->turn_ended);
        pthread_mutex_unlock(&call->webhook->lock);
    }
}

static void answer_live(struct call *call, bool may_wait, struct http_reply *reply)
{
    AUTO_FREE struct kube_client *client =
        kube_client_gated_new(call->webhook->view.client, (struct kube_gate){await_turns, call});
    struct live live = {client, fields_for_lookup, call->deadline_ms, .under_chart = true};
    struct reads reads = {&call->webhook->view, may_wait ? &live : NULL,
                          .refusal = "Holdfast has too many requests waiting"};
    AUTO_DECISION struct decision decision = decide(call, &reads);

    answer(call, &decision, reply);
}

static void finish(struct http_job *job, bool may_wait, struct http_reply *reply)
{
    AUTO_FREE struct call *call = (struct call *)job;

    answer_live(call, may_wait, reply);
    end_turns(call);
    review_done(&call->review);
}

/* The API server says how long it will wait. Leave it a quarter of that. */
static int64_t lookup_budget_ms(const char *timeout)
{
    int64_t timeout_ms = 0;
    struct error ignored;

    if (timeout == NULL || !clock_parse_duration(timeout, &timeout_ms, &ignored) ||
        timeout_ms * 3 / 4 > WEBHOOK_LOOKUP_DEADLINE_MS) {
        return WEBHOOK_LOOKUP_DEADLINE_MS;
    }
    return timeout_ms * 3 / 4;
}

/* Rules are pure, so try them with what the watches have first: most reviews are answered without
 * leaving the listener's thread, and the rest are judged again where they may wait. */
static bool answer_at_once(struct call *call, struct http_reply *reply)
{
    struct reads reads = {&call->webhook->view, .refusal = "Holdfast is running with no cluster",
                          .takes_copies = true};
    AUTO_DECISION struct decision decision = decide(call, &reads);

    if ((reads.view->client != NULL && reads.was_refused) ||
        (reads.gave_a_copy &&
         !staleness_is_harmless(call->webhook->config, &call->review, call->stage, &decision))) {
        return false;
    }
    answer(call, &decision, reply);
    return true;
}

static struct http_job *handle(struct webhook *webhook, enum stage stage,
                               const struct http_request *request, struct http_reply *reply)
{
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

static struct http_job *handle_mutate(void *context, const struct http_request *request,
                                      struct http_reply *reply)
{
    return handle(context, STAGE_MUTATE, request, reply);
}

static struct http_job *handle_keep(void *context, const struct http_request *request,
                                    struct http_reply *reply)
{
    return handle(context, STAGE_KEEP, request, reply);
}

static struct http_job *handle_validate(void *context, const struct http_request *request,
                                        struct http_reply *reply)
{
    return handle(context, STAGE_VALIDATE, request, reply);
}

void webhook_init(struct webhook *webhook)
{
    pthread_mutex_init(&webhook->lock, NULL);
    clock_condition_init(&webhook->turn_ended);
}

struct route webhook_mutate_route(struct webhook *webhook)
{
    return (struct route){"POST", "/mutate", handle_mutate, webhook};
}

struct route webhook_keep_route(struct webhook *webhook)
{
    return (struct route){"POST", "/keep", handle_keep, webhook};
}

struct route webhook_validate_route(struct webhook *webhook)
{
    return (struct route){"POST", "/validate", handle_validate, webhook};
}
