#include "audit/files/files.h"

#include <fts.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"

static void read_file(struct manifests *manifests, const char *path, struct report *report)
{
    bool piped = text_equal(path, "-");
    const char *name = piped ? "<stdin>" : path;
    AUTO_TEXT struct text contents = {0};
    struct error err;

    if (!(piped ? file_read_descriptor(STDIN_FILENO, name, MANIFEST_FILE_LIMIT, &contents, &err)
                : file_read(path, MANIFEST_FILE_LIMIT, &contents, &err))) {
        bool named = text_starts_with(err.message, name);

        report_add_error(report, name, 0, err.message + (named ? strlen(name) + 2 : 0));
        return;
    }
    /* In a pipeline, this is all that a failed helm or kustomize leaves to see. */
    if (piped && contents.size == 0) {
        report_add_error(report, name, 0, "it is empty; did the command that feeds it fail?");
    }
    manifests_read(manifests, name, &contents, report);
}

static bool has_manifest_extension(const char *name)
{
    const char *dot = text_or(strrchr(name, '.'), "");

    return strcasecmp(dot, ".yaml") == 0 || strcasecmp(dot, ".yml") == 0 ||
           strcasecmp(dot, ".json") == 0;
}

static int compare_names(const FTSENT **a, const FTSENT **b)
{
    return strcmp((*a)->fts_name, (*b)->fts_name);
}

static void read_folder(struct manifests *manifests, const char *path, struct report *report)
{
    char *const roots[] = {(char *)path, NULL};
    FTS *walk = memory_check(fts_open(roots, FTS_LOGICAL | FTS_NOCHDIR, compare_names));
    size_t seen = 0;

    for (FTSENT *entry = fts_read(walk); entry != NULL; entry = fts_read(walk)) {
        bool is_file = entry->fts_info == FTS_F || entry->fts_info == FTS_SLNONE;

        if (entry->fts_level > 0 && entry->fts_name[0] == '.') {
            fts_set(walk, entry, FTS_SKIP);
        } else if (entry->fts_info == FTS_DNR || entry->fts_info == FTS_ERR ||
                   entry->fts_info == FTS_NS) {
            report_add_error(report, entry->fts_path, 0, strerror(entry->fts_errno));
        } else if (is_file && has_manifest_extension(entry->fts_name)) {
            read_file(manifests, entry->fts_path, report);
            seen++;
        }
    }
    fts_close(walk);
    if (seen == 0) {
        report_add_error(report, path, 0, "the folder holds no .yaml, .yml or .json file");
    }
}

void files_read(struct manifests *manifests, const char *path, struct report *report)
{
    struct stat status;

    if (!text_equal(path, "-") && stat(path, &status) == 0 && S_ISDIR(status.st_mode)) {
        read_folder(manifests, path, report);
    } else {
        read_file(manifests, path, report);
    }
}
