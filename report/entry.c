#include "report/entry.h"

#include <stdlib.h>

void entry_done(struct entry *entry)
{
    char *const owned[] = {entry->cluster,   entry->kind,       entry->namespace, entry->name,
                           entry->path,      entry->message,    entry->file,      entry->impact,
                           entry->affected,  entry->edit_first, entry->fix,       entry->plan,
                           entry->fix_effect};

    for (size_t i = 0; i < ARRAY_LEN(owned); i++) {
        free(owned[i]);
    }
}

const char *entry_result_name(const struct entry *entry)
{
    return entry->result == FINDING_VIOLATION ? "violation" : "unknown";
}

char *entry_identity_new(const struct entry *entry, const char *cluster)
{
    return text_format("%s\n%s\n%s\n%s\n%s\n%s\n%s\n", text_or(cluster, ""), entry->rule->name,
                       entry_result_name(entry), entry->kind, entry->namespace,
                       text_or(entry->name, ""), text_or(entry->path, ""));
}

char *entry_printed_identity_new(const json_object *finding)
{
    struct text identity = {0};

    for (const char *const *key =
             DOC_PATH("cluster", "rule", "result", "kind", "namespace", "name", "path");
         *key != NULL; key++) {
        text_printf(&identity, "%s\n", text_or(doc_string_at(finding, *key), ""));
    }
    return text_steal(&identity);
}
