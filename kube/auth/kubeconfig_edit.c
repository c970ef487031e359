#include "kube/auth/kubeconfig_edit.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/path.h"
#include "base/yaml/reader.h"
#include "base/yaml/writer.h"

enum {
    LOCK_TRIES = 50,
    LOCK_PAUSE_MS = 40
};

json_object *kubeconfig_provider_at(const json_object *kubeconfig, const char *user)
{
    DOC_EACH_ITEM (item, doc_at(kubeconfig, "users")) {
        if (text_equal(doc_string_at(item.value, "name"), user)) {
            return doc_object_at(item.value, "user", "auth-provider", "config");
        }
    }
    return NULL;
}

bool kubeconfig_check_editable(const char *path, struct error *err)
{
    AUTO_FREE char *folder = path_folder_new(path);

    return (path_is_file(path) && access(path, W_OK) == 0 && access(folder, W_OK) == 0) ||
           error_set(err, "%s or its folder cannot be written, so new tokens would be lost", path);
}

static bool write_and_close(int descriptor, const struct text *contents)
{
    bool is_written =
        write(descriptor, contents->data, contents->size) == (ssize_t)contents->size &&
        fsync(descriptor) == 0;

    return close(descriptor) == 0 && is_written;
}

/* A kill or a full disk leaves the old file or the new one. */
static bool replace(const char *path, const struct text *contents, struct error *err)
{
    AUTO_FREE char *copy = text_format("%s.XXXXXX", path);
    int descriptor = mkostemp(copy, O_CLOEXEC);
    struct stat old;

    if (descriptor < 0 || !write_and_close(descriptor, contents)) {
        error_write(err, "%s: %s", copy, strerror(errno));
        unlink(copy);
        return false;
    }
    if (stat(path, &old) == 0 && old.st_nlink == 1 && chown(copy, old.st_uid, old.st_gid) == 0 &&
        chmod(copy, old.st_mode & 0777) == 0 && rename(copy, path) == 0) {
        return true;
    }
    /* It is mounted, has another name or is another's, so it has to stay the same file. */
    descriptor = open(path, O_WRONLY | O_TRUNC | O_CLOEXEC);
    if (descriptor < 0 || !write_and_close(descriptor, contents)) {
        return error_set(err, "%s: %s; replace it with %s", path, strerror(errno), copy);
    }
    unlink(copy);
    return true;
}

static bool edit(const char *path, const char *user, const json_object *changes, struct error *err)
{
    AUTO_JSON json_object *doc = NULL;
    AUTO_TEXT struct text contents = {0};

    if (!yaml_read_file(path, &doc, err)) {
        return false;
    }
    json_object *config = kubeconfig_provider_at(doc, user);
    if (config == NULL) {
        return error_set(err, "%s no longer has that user", path);
    }
    DOC_EACH_MEMBER (change, changes) {
        doc_set(config, change.key, doc_share(change.value));
    }
    yaml_append(&contents, doc);
    return replace(path, &contents, err);
}

/* kubectl's lock. One that stays was left by a kill, and must not cost the user the new tokens. */
static bool take_lock(const char *lock)
{
    for (int tries = 0; tries < LOCK_TRIES; tries++) {
        int descriptor = open(lock, O_CREAT | O_EXCL | O_CLOEXEC, 0);

        if (descriptor >= 0) {
            close(descriptor);
            return true;
        }
        poll(NULL, 0, LOCK_PAUSE_MS);
    }
    return false;
}

bool kubeconfig_edit_provider(const char *path, const char *user, const json_object *changes,
                              struct error *err)
{
    AUTO_FREE char *lock = text_format("%s.lock", path);
    bool is_locked = take_lock(lock);
    bool succeeded = edit(path, user, changes, err);

    if (is_locked) {
        unlink(lock);
    }
    return succeeded || error_wrap(err, "storing the new tokens");
}
