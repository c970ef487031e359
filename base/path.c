#include "base/path.h"

#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

char *path_join(const char *folder, const char *name)
{
    return name[0] == '/'
               ? text_copy(name)
               : text_format("%s%s%s", folder, text_ends_with(folder, "/") ? "" : "/", name);
}

char *path_resolve_new(const char *path)
{
    char *resolved = realpath(path, NULL);

    return resolved != NULL ? resolved : text_copy(path);
}

char *path_folder_new(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash == NULL ? text_copy(".")
                         : text_format("%.*s", slash > path ? (int)(slash - path) : 1, path);
}

const char *path_name_at(const char *path)
{
    const char *slash = strrchr(path, '/');

    return slash != NULL ? slash + 1 : path;
}

const char *path_within_at(const char *folder, const char *path)
{
    size_t size = text_equal(folder, "/") ? 0 : strlen(folder);

    return strncmp(folder, path, size) == 0 && path[size] == '/' ? path + size + 1 : NULL;
}

bool path_is_file(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool path_is_folder(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISDIR(status.st_mode);
}
