#include "certs/directory.h"

#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"

struct output {
    const char *name;
    const struct text *contents;
    mode_t mode;
    char *written; /* the file that has been made for it */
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

/* What replaces a file is written beside it. */
static bool write_output(struct output *output, const char *directory, bool replace,
                         struct error *err)
{
    AUTO_FREE char *path = path_join(directory, output->name);
    AUTO_FREE char *written = text_format("%s%s", path, replace ? ".XXXXXX" : "");

    if (path_is_folder(path)) {
        return error_set(err, "%s is a directory", path);
    }
    int descriptor = replace ? mkostemp(written, O_CLOEXEC)
                             : open(written, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600);
    if (descriptor < 0) {
        return errno == EEXIST ? error_set(err, "%s already exists; --force replaces it", path)
                               : error_set(err, "%s: %s", path, strerror(errno));
    }
    output->written = STEAL(written);
    bool is_whole =
        (fchmod(descriptor, output->mode) == 0 &&
         dprintf(descriptor, "%s", output->contents->data) >= 0 && fsync(descriptor) == 0) ||
        error_set(err, "%s: %s", path, strerror(errno));
    close(descriptor);
    return is_whole;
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
        ok = write_output(&outputs[i], directory, replace, err);
    }
    for (size_t i = 0; i < ARRAY_LEN(outputs) && outputs[i].written != NULL; i++) {
        AUTO_FREE char *written = outputs[i].written;
        AUTO_FREE char *path = path_join(directory, outputs[i].name);

        ok = ok && (!replace || rename(written, path) == 0 ||
                    error_set(err, "%s: %s", path, strerror(errno)));
        if (!ok) {
            unlink(written);
        }
    }
    return ok;
}
