#include "kube/auth/pem_file.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/file.h"

bool pem_file_make(struct pem_file *file, const char *data, struct error *err)
{
    file->data = text_copy(data);
#ifdef HOLDFAST_CLI_ONLY
    file->path = text_format("%s/holdfast-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));
    file->descriptor = mkostemp(file->path, O_CLOEXEC);
#else
    file->descriptor = memfd_create("holdfast", MFD_CLOEXEC);
    file->path = text_format("/proc/self/fd/%d", file->descriptor);
#endif
    return (file->descriptor >= 0 &&
            write(file->descriptor, data, strlen(data)) == (ssize_t)strlen(data)) ||
           error_set(err, "making a file for credentials: %s", strerror(errno));
}

void pem_file_done(struct pem_file *file)
{
    if (file->data != NULL && file->descriptor >= 0) {
#ifdef HOLDFAST_CLI_ONLY
        unlink(file->path);
#endif
        close(file->descriptor);
    }
    free(file->path);
    free(file->data);
}

bool pem_file_read(const struct pem_file *file, struct text *out, struct error *err)
{
    text_append(out, text_or(file->data, ""));
    return file->path == NULL || file->data != NULL || file_read(file->path, MIB, out, err);
}
