#include "certs/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

struct output {
    const char *name;
    const struct text *contents;
    char *path;
    char *staged; /* the temporary file, while there is one */
    mode_t mode;
    bool claimed; /* the path holds an empty file of ours */
};

static bool make_directories(const char *directory, struct error *err)
{
    AUTO_FREE char *path = text_format("%s/", directory);

    for (char *slash = strchr(path + 1, '/'); slash != NULL; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(path, 0755) != 0 && errno != EEXIST) {
            return error_set(err, "%s: %s", path, strerror(errno));
        }
        *slash = '/';
    }
    return true;
}

static bool check_name(const struct output *output, bool replace, struct error *err)
{
    struct stat status;

    if (lstat(output->path, &status) != 0) {
        return errno == ENOENT || error_set(err, "%s: %s", output->path, strerror(errno));
    }
    if (S_ISDIR(status.st_mode)) {
        return error_set(err, "%s is a directory", output->path);
    }
    return replace || error_set(err, "%s already exists; --force replaces it", output->path);
}

static bool stage(struct output *output, struct error *err)
{
    AUTO_FREE char *staged = text_format("%s.XXXXXX", output->path);
    int descriptor = mkostemp(staged, O_CLOEXEC);

    if (descriptor < 0) {
        return error_set(err, "%s: %s", output->path, strerror(errno));
    }
    output->staged = STEAL(staged);
    FILE *file = memory_check(fdopen(descriptor, "w"));
    bool written =
        (fchmod(descriptor, output->mode) == 0 && fputs(output->contents->data, file) >= 0 &&
         fflush(file) == 0 && fsync(descriptor) == 0) ||
        error_set(err, "%s: %s", output->path, strerror(errno));
    fclose(file);
    return written;
}

/* Of two runs at once, only one gets the names. Not every file system has RENAME_NOREPLACE. */
static bool claim(struct output *output, struct error *err)
{
    int descriptor = open(output->path, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);

    if (descriptor < 0) {
        return error_set(err, "%s: %s", output->path, strerror(errno));
    }
    close(descriptor);
    output->claimed = true;
    return true;
}

static bool commit(struct output *output, struct error *err)
{
    if (rename(output->staged, output->path) != 0) {
        return error_set(err, "%s: %s", output->path, strerror(errno));
    }
    free(STEAL(output->staged));
    return true;
}

static void output_done(struct output *output, bool keep)
{
    if (output->staged != NULL) {
        unlink(output->staged);
    }
    if (output->claimed && !keep) {
        unlink(output->path);
    }
    free(output->staged);
    free(output->path);
}

bool directory_write(const char *directory, const struct issued *ca, const struct issued *leaf,
                     bool replace, struct error *err)
{
    struct output outputs[] = {
        {.name = "ca.crt", .contents = &ca->certificate, .mode = 0644},
        {.name = "ca.key", .contents = &ca->key, .mode = 0600},
        {.name = "tls.crt", .contents = &leaf->certificate, .mode = 0644},
        {.name = "tls.key", .contents = &leaf->key, .mode = 0600},
    };
    bool ok = text_is_empty(directory) ? error_set(err, "the directory's name is empty")
                                       : make_directories(directory, err);

    for (size_t i = 0; ok && i < ARRAY_LEN(outputs); i++) {
        outputs[i].path = text_format("%s/%s", directory, outputs[i].name);
        ok = check_name(&outputs[i], replace, err) && stage(&outputs[i], err);
    }
    for (size_t i = 0; ok && !replace && i < ARRAY_LEN(outputs); i++) {
        ok = claim(&outputs[i], err);
    }
    for (size_t i = 0; ok && i < ARRAY_LEN(outputs); i++) {
        ok = commit(&outputs[i], err);
    }
    for (size_t i = 0; i < ARRAY_LEN(outputs); i++) {
        output_done(&outputs[i], ok);
    }
    return ok;
}
