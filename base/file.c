#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define TOO_LARGE "larger than the limit of %zu bytes"

/* 0 where only reading can tell, as for a pipe. */
static size_t bytes_ahead(int descriptor)
{
    struct stat status;
    off_t offset = lseek(descriptor, 0, SEEK_CUR);
    bool is_known = offset >= 0 && fstat(descriptor, &status) == 0 && S_ISREG(status.st_mode);

    return is_known && status.st_size > offset ? (size_t)(status.st_size - offset) : 0;
}

/* Leaves room for a NUL, and for the read that finds the end. Unlike text_reserve it may fail, so
 * that the error can name the file. */
static bool make_room(struct text *contents, size_t size)
{
    char *data = realloc(contents->data, size + 2);

    if (data != NULL) {
        contents->data = data;
        contents->capacity = size + 2;
    }
    return data != NULL;
}

bool file_read_descriptor(int descriptor, size_t limit, struct text *out, struct error *err)
{
    AUTO_TEXT struct text contents = {0};
    size_t expected = bytes_ahead(descriptor);

    if (expected > limit) {
        return error_set(err, TOO_LARGE, limit);
    }
    for (;;) {
        if (contents.size + 1 >= contents.capacity) {
            size_t room = contents.size < expected ? expected : contents.size * 3 / 2 + 4 * KIB;

            if (!make_room(&contents, room < limit ? room : limit)) {
                return error_set(err, "too large for the memory that this process may use");
            }
        }
        ssize_t size =
            read(descriptor, contents.data + contents.size, contents.capacity - contents.size - 1);
        if (size == 0) {
            break;
        }
        if (size < 0 && errno != EINTR) {
            return error_set(err, "%s", strerror(errno));
        }
        contents.size += size > 0 ? (size_t)size : 0;
        if (contents.size > limit) {
            return error_set(err, TOO_LARGE, limit);
        }
    }
    contents.data[contents.size] = '\0';
    text_done(out);
    *out = contents;
    contents.data = NULL;
    return true;
}

bool file_read(const char *path, size_t limit, struct text *out, struct error *err)
{
    int descriptor = open(path, O_RDONLY | O_CLOEXEC);

    if (descriptor < 0) {
        return error_set(err, "%s: %s", path, strerror(errno));
    }
    bool whole = file_read_descriptor(descriptor, limit, out, err);
    close(descriptor);
    return whole || error_wrap(err, "%s", path);
}
