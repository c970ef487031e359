#include <poll.h>

#include "audit/why/arrival.h"
#include "base/clock.h"
#include "cli/commands.h"
#include "cli/question.h"

enum {
    LEAST_PAUSE_MS = 1000,
    PAUSE_PER_LOOK = 4, /* a look that takes long costs the API server much */
};

static const struct flag flags[] = {
    {"timeout", "DURATION", "Then it prints what `why` would, and exits 1.", .fallback = "5m"},
    QUESTION_FLAGS,
    {0},
};

struct waiting {
    struct question *question;
    char *said;
    int64_t generation;
    int64_t since_ms; /* when that generation was first seen */
};

static void say(struct waiting *waiting, const char *awaited)
{
    AUTO_FREE char *line = text_printable_new(awaited);

    if (!text_equal(awaited, waiting->said)) {
        fprintf(stderr, "Waiting for %s\n", line);
        free(waiting->said);
        waiting->said = text_copy(awaited);
    }
}

static bool has_arrived(struct waiting *waiting)
{
    struct question *question = waiting->question;
    int64_t generation = doc_int_at(question->object, "metadata", "generation");

    if (generation != waiting->generation) {
        waiting->generation = generation;
        waiting->since_ms = clock_now_ms();
    }
    struct arrival arrival = arrival_of(&question->inquiry, question->object,
                                        (clock_now_ms() - waiting->since_ms) / 1000);
    AUTO_FREE char *awaited = arrival.awaited;
    if (awaited != NULL) {
        say(waiting, awaited);
        return false;
    }
    AUTO_FREE char *answer =
        text_format(arrival.is_by_silence ? "Nothing of %s is out of step. Its operator gave no "
                                            "sign of the edit, which may need no change."
                                          : "All that %s asks for has arrived.",
                    doc_string(doc_item(question->arguments->operands, 0)));
    AUTO_JSON json_object *document = doc_object_new();
    doc_set(document, "answer", doc_printable_new(answer));
    doc_set_bool(document, "inOrder", true);
    puts(text_equal(arguments_string(question->arguments, "output"), "json")
             ? doc_print(document)
             : doc_string_at(document, "answer"));
    return true;
}

/* Once the object has been read, the API server may be away for a moment. */
static int wait_until(struct waiting *waiting, int64_t deadline_ms, struct error *err)
{
    for (bool is_read = true;;) {
        int64_t began_ms = clock_now_ms();

        if (is_read && has_arrived(waiting)) {
            return EXIT_CLEAN;
        }
        int64_t now_ms = clock_now_ms();
        if (now_ms >= deadline_ms) {
            break;
        }
        int64_t pause_ms = LEAST_PAUSE_MS + PAUSE_PER_LOOK * (now_ms - began_ms);
        poll(NULL, 0, (int)(pause_ms < deadline_ms - now_ms ? pause_ms : deadline_ms - now_ms));
        is_read = question_read(waiting->question, err);
        if (!is_read) {
            say(waiting, err->message);
        }
    }
    if (!question_read(waiting->question, err)) {
        return EXIT_ERROR;
    }
    fputs("Timed out.\n", stderr);
    question_answer(waiting->question, NULL);
    return EXIT_VIOLATIONS;
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(question_done) struct question question = {.arguments = arguments};
    struct waiting waiting = {&question, .generation = -1};
    int64_t timeout_ms = 0;

    if (doc_count(arguments->operands) > 1) {
        error_write(err, "it waits for one object of a cluster, and takes no files");
        return EXIT_ERROR;
    }
    if (!arguments_duration(arguments, "timeout", &timeout_ms, err) ||
        !question_open(&question, err) || !question_read(&question, err)) {
        return EXIT_ERROR;
    }
    if (!object_is_custom(question.object) && kind_of(question.object) == NULL) {
        error_write(err, "it waits for a custom resource or a workload, and not for a %s",
                    doc_string_at(question.object, "kind"));
        return EXIT_ERROR;
    }
    int status = wait_until(&waiting, clock_now_ms() + timeout_ms, err);
    free(waiting.said);
    return status;
}

const struct command wait_command = {
    .name = "wait",
    .summary = "Wait until a resource's spec has reached its children and their pods.",
    .operands = "KIND/NAME",
    .flags = flags,
    .run = run,
};
