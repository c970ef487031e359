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

struct identity entry_identity(const struct entry *entry)
{
    return (struct identity){entry->cluster, entry->rule->name, entry_result_name(entry),
                             entry->kind,    entry->namespace,  entry->name,
                             entry->path};
}

char *identity_print(struct identity identity)
{
    return text_format("%s\n%s\n%s\n%s\n%s\n%s\n%s\n", text_or(identity.cluster, ""), identity.rule,
                       identity.result, identity.kind, text_or(identity.namespace, ""),
                       text_or(identity.name, ""), text_or(identity.path, ""));
}
