#include "server/verdict.h"

#include "base/base64.h"

void verdict_done(struct verdict *verdict)
{
    text_done(&verdict->denial);
    json_object_put(verdict->warnings);
    json_object_put(verdict->patch);
    json_object_put(verdict->audit_annotations);
    *verdict = (struct verdict){0};
}

/* Written as text, because building and printing a tree took a sixth of a small review. */
void verdict_write(const struct verdict *verdict, const char *uid, struct text *out)
{
    text_append(out, "{\"apiVersion\":\"" REVIEW_API_VERSION "\",\"kind\":\"AdmissionReview\","
                     "\"response\":{\"uid\":");
    text_append_json_string(out, uid);
    text_append(out, verdict->denial.size == 0 ? ",\"allowed\":true" : ",\"allowed\":false");
    if (verdict->denial.size > 0) {
        text_append(out, ",\"status\":{\"code\":403,\"reason\":\"Forbidden\",\"message\":");
        text_append_json_string(out, verdict->denial.data);
        text_append(out, "}");
    }
    if (verdict->patch != NULL) {
        text_append(out, ",\"patchType\":\"JSONPatch\",\"patch\":\"");
        base64_encode(doc_print(verdict->patch), out);
        text_append(out, "\"");
    }
    DOC_EACH_ITEM (warning, verdict->warnings) {
        text_append(out, warning.index == 0 ? ",\"warnings\":[" : ",");
        text_append_json_string(out, doc_string(warning.value));
    }
    text_append(out, doc_count(verdict->warnings) > 0 ? "]" : "");
    if (verdict->audit_annotations != NULL) {
        text_printf(out, ",\"auditAnnotations\":%s", doc_print(verdict->audit_annotations));
    }
    text_append(out, "}}");
}
