#include "policy/writer.h"

#include <string.h>

#include "base/clock.h"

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

void writer_note_unlock(const struct config *config, const json_object *object, time_t now,
                        struct writer *writer)
{
    const char *value = text_or(object_annotation(object, UNLOCK_ANNOTATION), "");
    size_t size = strcspn(value, " ");
    const char *reason = value + size + strspn(value + size, " ");
    time_t until = 0;

    if (reason[0] == '\0' || config->break_glass_groups.count == 0) {
        return;
    }
    AUTO_FREE char *end = text_format("%.*s", (int)size, value);
    if (clock_parse(end, &until) && now < until &&
        (until - now) * 1000 <= config->longest_unlock_ms) {
        writer->breaks_glass = true;
        writer->unlock_reason = reason;
    }
}

/* HyperShift gives the cluster-version operator and OLM the certificate that k3s gives its admin.
 */
bool writer_is_platform(const struct writer *writer, struct lookup *lookup,
                        const json_object *object)
{
    struct object_query query = {
        .key = {OPENSHIFT_CONFIG_GROUP, "v1", "Infrastructure", .name = "cluster"}};
    AUTO_JSON json_object *infrastructure = NULL;
    struct error ignored;

    if (writer->class != WRITER_PERSON || !text_equal(writer->name, "system:admin")) {
        return false;
    }
    DOC_EACH_ITEM (reference, object_owners(object)) {
        if (text_equal(doc_string_at(reference.value, "apiVersion"),
                       OPENSHIFT_CONFIG_GROUP "/v1") &&
            text_equal(doc_string_at(reference.value, "kind"), "ClusterVersion")) {
            return true;
        }
    }
    return lookup_get(lookup, &query, &infrastructure, &ignored) == LOOKUP_UNKNOWN ||
           text_equal(doc_string_at(infrastructure, "status", "controlPlaneTopology"), "External");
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
