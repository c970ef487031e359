#include "audit/files/exclusion.h"

#include "base/path.h"

static bool starts_outside(const char *path)
{
    return path[0] == '/' || text_equal(path, "..") || text_starts_with(path, "../");
}

/* Its path from the current folder, or else its own name. */
static char *operand_names_new(const char *operand)
{
    if (!starts_outside(operand)) {
        return text_copy(operand);
    }
    AUTO_FREE char *here = path_resolve_new(".");
    AUTO_FREE char *resolved = path_resolve_new(operand);
    const char *within = path_within_at(here, resolved);

    return text_copy(text_equal(here, resolved) ? "." : text_or(within, path_name_at(resolved)));
}

static bool matches(const char *before, const char *names, const char *bounded_path)
{
    AUTO_FREE char *pattern =
        text_format("%s%s%s*", before, names, text_ends_with(names, "/") ? "" : "/");

    return names[0] != '\0' && text_matches(pattern, bounded_path);
}

bool exclusion_matches(const json_object *patterns, const char *operand, const char *path)
{
    if (doc_is_empty(patterns)) {
        return false;
    }
    AUTO_FREE char *start = operand_names_new(operand);
    const char *rest = path + strlen(operand);
    AUTO_FREE char *relative = path_join(start, rest + (rest[0] == '/'));
    AUTO_FREE char *bounded =
        text_format("/%s%s", relative, text_ends_with(relative, "/") ? "" : "/");
    AUTO_FREE char *as_written = text_format("%s/", path);

    DOC_EACH_ITEM (item, patterns) {
        const char *given = doc_string(item.value);
        const char *names = given + (text_starts_with(given, "./") ? 2 : given[0] == '/');

        if (matches("*/", names, bounded) ||
            (names[0] != '\0' && starts_outside(given) && matches("", given, as_written))) {
            return true;
        }
    }
    return false;
}
