#include "policy/writer.h"

enum {
    MOST_GROUPS_SHOWN = 8
};

struct writer writer_classify(const struct config *config, const json_object *user_info)
{
    struct writer writer = {
        .name = text_or(doc_string_at(user_info, "username"), ""),
        .groups = doc_array_at(user_info, "groups"),
    };

    writer.class = names_match(&config->controllers, writer.name)  ? WRITER_CONTROLLER
                   : names_match(&config->automation, writer.name) ? WRITER_AUTOMATION
                                                                   : WRITER_PERSON;
    DOC_EACH_ITEM (group, writer.groups) {
        writer.breaks_glass |= names_match(&config->break_glass_groups, doc_string(group.value));
    }
    return writer;
}

static void append_flag(struct text *out, const char *flag, const char *value)
{
    text_append(out, flag);
    text_append_shell_word(out, value);
}

bool writer_append_break_glass(const struct config *config, const struct writer *writer,
                               struct text *out)
{
    const char *break_glass = names_first_literal(&config->break_glass_groups);

    if (break_glass == NULL) {
        return false;
    }
    append_flag(out, "--as=", writer->name);
    append_flag(out, " --as-group=", break_glass);
    /* Impersonation drops the writer's own groups, and with them the right to write. */
    if (doc_count(writer->groups) > MOST_GROUPS_SHOWN) {
        text_append(out, " --as-group=YOUR-ADMIN-GROUP");
        return true;
    }
    DOC_EACH_ITEM (group, writer->groups) {
        const char *name = doc_string(group.value);

        if (name != NULL && !text_equal(name, "system:authenticated")) {
            append_flag(out, " --as-group=", name);
        }
    }
    return true;
}
