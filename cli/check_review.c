#include "cli/check_review.h"

#include "base/json/pointer.h"
#include "base/json/skim.h"
#include "server/admission.h"

static void report_denial(const struct decision *decision, const struct subject *subject,
                          const struct source *source, struct report *report)
{
    ARRAY_EACH (finding, decision->findings.items, decision->findings.count) {
        if (finding->enforceable && decision->by_rule[finding->rule] == OUTCOME_DENIED) {
            report_add_finding(report, subject, finding, source);
        }
    }
}

static json_object *response_new(const struct review *review, const struct verdict *verdict)
{
    AUTO_TEXT struct text text = {0};

    verdict_write(verdict, review->uid, &text);
    return skim_tree_new(text.data);
}

void check_review(struct file_owners *owners, json_object *review_doc, const struct source *source,
                  struct report *report)
{
    const struct config *config = owners->config;
    AUTO_LOOKUP struct lookup lookup = file_owners_lookup(owners);
    AUTO_JSON json_object *answers = doc_object_new();
    struct error err;

    for (enum stage stage = STAGE_MUTATE; stage <= STAGE_VALIDATE; stage++) {
        const char *text = doc_print(review_doc);
        AUTO(review_done) struct review review = {0};

        if (!review_parse(config, text, strlen(text), stage, &review, &err)) {
            report_add_error(report, source->file, source->line, err.message);
            return;
        }
        struct subject subject = review_subject(&review, config, &lookup);
        AUTO_DECISION struct decision decision = admission_decide(&review, subject, stage);

        doc_set(answers, stage == STAGE_MUTATE ? "mutate" : "validate",
                response_new(&review, &decision.verdict));
        patch_apply(doc_at(review_doc, "request", "object"), decision.verdict.patch, &err);
        if (decision.outcome == OUTCOME_DENIED) {
            report_denial(&decision, &subject, source, report);
        }
    }
    report_note(report, &report->reviews, STEAL(answers), source->file, source->line);
    report->objects++;
}
