#include "cli/commands.h"
#include "cli/question.h"

static const struct flag flags[] = {
    {"node", "NAME", .help = "Say why it has no working pod on this node."},
    QUESTION_FLAGS,
    {0},
};

/* A mistyped name would read as a node that nothing keeps a pod from. */
static bool check_node(struct inquiry *inquiry, const char *name, struct error *err)
{
    AUTO_JSON json_object *found =
        name != NULL ? inquiry_find_new(inquiry, (struct object_key){"", "v1", .kind = "Node"},
                                        "/metadata/name", name)
                     : NULL;

    if (name != NULL && found == NULL) {
        return error_set(err, "--node: cannot read %s",
                         text_or(doc_string(doc_item(inquiry->explanation.unchecked, 0)), "nodes"));
    }
    return name == NULL || !doc_is_empty(found) ||
           error_set(err, "--node: there is no node \"%s\"", name);
}

static int run(const struct arguments *arguments, struct error *err)
{
    AUTO(question_done) struct question question = {.arguments = arguments};
    const char *node = arguments_string(arguments, "node");

    return question_open(&question, err) && question_read(&question, err) &&
                   check_node(&question.inquiry, node, err)
               ? question_answer(&question, node)
               : EXIT_ERROR;
}

const struct command why_command = {
    .name = "why",
    .summary = "Explain one owner, workload, pod or node, from files or else the cluster.",
    .operands = "KIND/NAME [FILE|DIR|- ...]",
    .flags = flags,
    .run = run,
};
