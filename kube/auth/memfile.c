#include "kube/auth/memfile.h"

#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool memfile_open(struct memfile *file, const char *contents, struct error *err)
{
    size_t size = strlen(contents);
    int descriptor = memfd_create("holdfast", MFD_CLOEXEC);

    if (descriptor < 0) {
        return error_set(err, "making a file in memory: %m");
    }
    file->descriptor = descriptor;
    snprintf(file->path, sizeof file->path, "/proc/self/fd/%d", descriptor);
    return write(descriptor, contents, size) == (ssize_t)size ||
           error_set(err, "writing a file in memory: %m");
}

void memfile_done(struct memfile *file)
{
    if (file->path[0] != '\0') {
        close(file->descriptor);
    }
    *file = (struct memfile){0};
}
