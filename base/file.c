#include "base/file.h"

#include <errno.h>
#include <fcntl.h>
#include <unistd.h>

bool file_read_descriptor(int descriptor, const char *name, size_t limit, struct text *out,
                          struct error *err)
{
    AUTO_TEXT struct text contents = {0};

    for (;;) {
        text_reserve(&contents, 4 * KIB);
        ssize_t size =
            read(descriptor, contents.data + contents.size, contents.capacity - contents.size - 1);
        if (size == 0) {
            break;
        }
        if (size < 0 && errno != EINTR) {
            return error_set(err, "%s: %m", name);
        }
        contents.size += size > 0 ? (size_t)size : 0;
        if (contents.size > limit) {
            return error_set(err, "%s: larger than the limit of %zu bytes", name, limit);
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
        return error_set(err, "%s: %m", path);
    }
    bool whole = file_read_descriptor(descriptor, path, limit, out, err);
    close(descriptor);
    return whole;
}
