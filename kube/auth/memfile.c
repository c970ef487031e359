#include "kube/auth/memfile.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/text.h"

bool memfile_open(struct memfile *file, const char *contents, struct error *err)
{
    size_t size = strlen(contents);

#ifdef HOLDFAST_CLI_ONLY
    file->path = text_format("%s/holdfast-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));
    file->descriptor = mkostemp(file->path, O_CLOEXEC);
#else
    file->descriptor = memfd_create("holdfast", MFD_CLOEXEC);
    file->path = text_format("/proc/self/fd/%d", file->descriptor);
#endif
    if (file->descriptor < 0) {
        error_write(err, "making a file for credentials: %s", strerror(errno));
        free(STEAL(file->path));
        return false;
    }
    return write(file->descriptor, contents, size) == (ssize_t)size ||
           error_set(err, "writing a file for credentials: %s", strerror(errno));
}

void memfile_done(struct memfile *file)
{
    if (file->path != NULL) {
#ifdef HOLDFAST_CLI_ONLY
        unlink(file->path);
#endif
        close(file->descriptor);
        free(file->path);
    }
    *file = (struct memfile){0};
}
