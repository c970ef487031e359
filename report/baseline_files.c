#include "report/baseline_files.h"

#include <unistd.h>

#include "base/path.h"

/* Adds the folder and those above it, up to the top of its Git repository. */
static void add_roots(struct table *roots, const char *folder)
{
    AUTO_FREE char *git = path_join(folder, ".git");
    AUTO_FREE char *outer = path_folder_new(folder);

    if (!table_has(roots, folder)) {
        table_put(roots, folder, NULL);
        if (access(git, F_OK) != 0) {
            add_roots(roots, outer);
        }
    }
}

/* An absolute path may be of another checkout. Then its end must do, if that has a folder in it. */
static char *find_new(const char *root, const char *file)
{
    AUTO_FREE char *path = path_join(root, file);

    if (path_is_file(path)) {
        return path_resolve_new(path);
    }
    for (const char *slash = file[0] == '/' ? file : NULL;
         slash != NULL && strchr(slash + 1, '/') != NULL; slash = strchr(slash + 1, '/')) {
        AUTO_FREE char *end = path_join(root, slash + 1);

        if (path_is_file(end)) {
            return path_resolve_new(end);
        }
    }
    return NULL;
}

static size_t count_found(const struct table *files, const char *root)
{
    size_t count = 0;

    TABLE_EACH (file, files) {
        AUTO_FREE char *found = find_new(root, file.key);

        count += found != NULL;
    }
    return count;
}

size_t baseline_files_find(struct table *files, const char *baseline_path)
{
    AUTO(table_done) struct table roots = {0};
    AUTO_FREE char *here = path_resolve_new(".");
    AUTO_FREE char *baseline = path_resolve_new(baseline_path);
    AUTO_FREE char *beside = path_folder_new(baseline);
    const char *best = here;
    size_t most = 0;

    add_roots(&roots, here);
    add_roots(&roots, beside);
    /* One run wrote them all, so they start from one folder. */
    TABLE_EACH (root, &roots) {
        size_t count = most < table_count(files) ? count_found(files, root.key) : 0;

        if (count > most) {
            most = count;
            best = root.key;
        }
    }
    TABLE_EACH (file, files) {
        table_put(files, file.key, find_new(best, file.key));
    }
    return most;
}
