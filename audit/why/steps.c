#include "audit/why/steps.h"

#include "model/object.h"

void explanation_done(struct explanation *explanation)
{
    json_object_put(explanation->root);
    json_object_put(explanation->unchecked);
}

json_object *steps_add(struct explanation *explanation, json_object *parent, const char *role,
                       const json_object *object)
{
    json_object *step = doc_object_new();

    doc_set_string(step, "role", role);
    doc_set(step, "kind", doc_printable_new(text_or(doc_string_at(object, "kind"), "")));
    doc_set(step, "namespace", doc_printable_new(text_or(object_namespace(object), "")));
    doc_set(step, "name", doc_printable_new(object_name(object)));
    doc_ensure_array(step, "faults");
    if (parent != NULL) {
        doc_append(doc_ensure_array(parent, "steps"), step);
    } else {
        explanation->root = step;
    }
    return step;
}

static json_object *formatted_new(const char *format, va_list arguments) PRINTF_LIKE(1, 0);

static json_object *formatted_new(const char *format, va_list arguments)
{
    AUTO_TEXT struct text words = {0};

    text_vprintf(&words, format, arguments);
    return doc_printable_new(text_string(&words));
}

void steps_describe(json_object *step, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    doc_set(step, "state", formatted_new(format, arguments));
    va_end(arguments);
}

void steps_fault(json_object *step, enum cause cause, const char *mend, const char *format, ...)
{
    json_object *fault = doc_object_new();
    va_list arguments;

    va_start(arguments, format);
    doc_set(fault, "problem", formatted_new(format, arguments));
    va_end(arguments);
    if (mend != NULL) {
        doc_set(fault, "mend", doc_printable_new(mend));
    }
    doc_set_int(fault, "cause", cause);
    doc_append(doc_at(step, "faults"), fault);
}

void steps_note_unchecked(struct explanation *explanation, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    AUTO_JSON json_object *line = formatted_new(format, arguments);
    va_end(arguments);
    explanation->unchecked =
        explanation->unchecked != NULL ? explanation->unchecked : doc_array_new();
    if (!doc_has_string(explanation->unchecked, doc_string(line))) {
        doc_append(explanation->unchecked, STEAL(line));
    }
}

struct pick {
    json_object *step;
    json_object *fault;
    int64_t cause;
};

/* The likeliest cause that is not `other`. */
static struct pick pick_cause(const json_object *step, const json_object *other, struct pick best)
{
    DOC_EACH_ITEM (fault, doc_at(step, "faults")) {
        if (fault.value != other &&
            (best.fault == NULL || doc_int_at(fault.value, "cause") < best.cause)) {
            best = (struct pick){doc_object(step), fault.value, doc_int_at(fault.value, "cause")};
        }
    }
    DOC_EACH_ITEM (inner, doc_at(step, "steps")) {
        best = pick_cause(inner.value, other, best);
    }
    return best;
}

bool steps_have_fault(const json_object *step, enum cause up_to)
{
    struct pick first = pick_cause(step, NULL, (struct pick){0});

    return first.fault != NULL && first.cause <= up_to;
}

static char *title_new(const json_object *step)
{
    return text_is_empty(doc_string_at(step, "kind"))
               ? text_copy(doc_string_at(step, "role"))
               : object_title(doc_string_at(step, "kind"),
                              text_or(doc_string_at(step, "namespace"), NULL),
                              doc_string_at(step, "name"));
}

static void append_sentence(struct pick pick, struct text *answer)
{
    AUTO_FREE char *title = title_new(pick.step);

    text_printf(answer, "%s%s%s: %s.", answer->size > 0 ? " " : "",
                text_equal(doc_string_at(pick.step, "role"), "operator") &&
                        !text_equal(title, "operator")
                    ? "Its operator, "
                    : "",
                title, doc_string_at(pick.fault, "problem"));
}

/* The order of causes is no part of the output. */
static void hide_causes(json_object *step)
{
    DOC_EACH_ITEM (fault, doc_at(step, "faults")) {
        doc_set_bool(fault.value, "broken", doc_int_at(fault.value, "cause") < CAUSE_NOTE);
        json_object_object_del(fault.value, "cause");
    }
    DOC_EACH_ITEM (inner, doc_at(step, "steps")) {
        hide_causes(inner.value);
    }
}

json_object *steps_document_new(const struct explanation *explanation, const char *asked)
{
    json_object *document = doc_object_new();
    json_object *root = doc_copy(explanation->root);
    struct pick first = pick_cause(root, NULL, (struct pick){0});
    struct pick second = pick_cause(root, first.fault, (struct pick){0});
    bool is_broken = first.fault != NULL && first.cause < CAUSE_NOTE;
    AUTO_TEXT struct text answer = {0};

    if (!is_broken) {
        text_printf(&answer, "%s is in order%s.", asked,
                    doc_is_empty(explanation->unchecked) ? "" : ", as far as it could be checked");
    }
    if (first.fault != NULL) {
        append_sentence(first, &answer);
    }
    if (is_broken && second.fault != NULL &&
        (second.cause < CAUSE_MINOR || first.cause == CAUSE_MINOR)) {
        append_sentence(second, &answer);
    }
    doc_set(document, "answer", doc_printable_new(answer.data));
    doc_set_bool(document, "inOrder", !is_broken);
    if (is_broken) {
        doc_set_bool(first.fault, "first", true);
        doc_set_string(document, "mend", doc_string_at(first.fault, "mend"));
    }
    hide_causes(root);
    doc_set(document, "tree", root);
    doc_append_all(doc_ensure_array(document, "notChecked"), explanation->unchecked);
    return document;
}

static void print_step(const json_object *step, int indent, FILE *out)
{
    AUTO_FREE char *title = title_new(step);
    const char *role = doc_string_at(step, "role");
    const char *state = doc_string_at(step, "state");
    bool names_role = text_equal(role, "operator") && !text_equal(title, role);

    fprintf(out, "%*s%s%s%s%s\n", indent, "", names_role ? "operator " : "", title,
            state != NULL ? ": " : "", text_or(state, ""));
    DOC_EACH_ITEM (fault, doc_at(step, "faults")) {
        const char *mark = doc_true_at(fault.value, "first")    ? "=> BROKEN HERE:"
                           : doc_true_at(fault.value, "broken") ? "broken:"
                                                                : "note:";

        fprintf(out, "%*s%s %s\n", indent + 2, "", mark, doc_string_at(fault.value, "problem"));
        if (doc_at(fault.value, "mend") != NULL) {
            fprintf(out, "%*smend: %s\n", indent + 5, "", doc_string_at(fault.value, "mend"));
        }
    }
    DOC_EACH_ITEM (inner, doc_at(step, "steps")) {
        print_step(inner.value, indent + 2, out);
    }
}

void steps_print(const json_object *document, FILE *out)
{
    fprintf(out, "%s\n\n", doc_string_at(document, "answer"));
    print_step(doc_at(document, "tree"), 0, out);
    DOC_EACH_ITEM (line, doc_at(document, "notChecked")) {
        fprintf(out, "%sNot checked: %s.\n", line.index == 0 ? "\n" : "", doc_string(line.value));
    }
    if (doc_at(document, "installed") != NULL) {
        fprintf(out, "\n%s\n", doc_string_at(document, "installed"));
    }
}
