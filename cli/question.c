#include "cli/question.h"

#include "audit/why/explain.h"
#include "audit/why/target.h"
#include "cli/output.h"

void question_done(struct question *question)
{
    inquiry_done(&question->inquiry);
    json_object_put(question->object);
    manifests_done(&question->manifests);
    installed_done(&question->installed);
    kube_client_free(question->audit.client);
    config_free(question->config);
    free(question->kubectl);
}

static bool read_files(struct question *question, struct error *err)
{
    AUTO(report_done) struct report report = {.config = question->config};
    AUTO_JSON json_object *paths = doc_copy(question->arguments->operands);

    json_object_array_del_idx(paths, 0, 1);
    files_read(&question->manifests, &(struct file_choice){.paths = paths}, &report);
    output_print_errors(question->arguments->command->name, &report);
    err->message[0] = '\0';
    return report.errors == NULL;
}

bool question_open(struct question *question, struct error *err)
{
    const struct arguments *arguments = question->arguments;
    struct kube_options options = {.context = arguments_string(arguments, "context")};

    question->inquiry = (struct inquiry){&question->audit, .objects = &question->manifests.objects};
    if (!output_check_text_or_json(arguments, err)) {
        return false;
    }
    if (doc_is_empty(arguments->operands)) {
        return error_set(err, "name an object as KIND/NAME, such as ds/agent");
    }
    if (!common_load_config(arguments, &question->config, err)) {
        return false;
    }
    bool has_files = doc_count(arguments->operands) > 1;
    question->kubectl =
        has_files ? text_copy("kubectl")
                  : sweep_kubectl_new(arguments_string(arguments, "kubeconfig"), options.context);
    question->audit = (struct cluster_audit){question->config, .kubectl = question->kubectl};
    if (has_files) {
        return read_files(question, err);
    }
    return sweep_connect(arguments, options, INT64_MAX, &question->audit, err) &&
           installed_adopt(arguments, &question->audit, &question->installed, err);
}

bool question_read(struct question *question, struct error *err)
{
    const struct kube_client *client = question->audit.client;
    const char *namespace = text_or(arguments_string(question->arguments, "namespace"),
                                    client != NULL ? client->namespace : NULL);

    inquiry_done(&question->inquiry);
    json_object_put(STEAL(question->object));
    if (!target_find(&question->inquiry, doc_string(doc_item(question->arguments->operands, 0)),
                     namespace, &question->object, err)) {
        return false;
    }
    inquiry_start(&question->inquiry, question->object);
    return true;
}

int question_answer(struct question *question, const char *node)
{
    const json_object *object = question->object;
    AUTO_FREE char *title = object_title_of(object);

    explain(&question->inquiry, object, node);
    AUTO_JSON json_object *document = steps_document_new(&question->inquiry.explanation, title);
    doc_set_string(document, "installed", question->installed.sentence);
    output_print_document(question->arguments, document, steps_print);
    return doc_true_at(document, "inOrder") ? EXIT_CLEAN : EXIT_VIOLATIONS;
}
