#include "tests/unit/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "tests/unit/unit.h"

int scratch_setup(void **state)
{
    static const char *const leads[] = {"KUBECONFIG", "KUBERNETES_SERVICE_HOST",
                                        "HOLDFAST_SERVICE_ACCOUNT_DIR"};
    char *directory = text_format("%s/holdfast-XXXXXX", text_or(getenv("TMPDIR"), "/tmp"));

    *state = directory;
    for (size_t i = 0; i < ARRAY_LEN(leads); i++) {
        unsetenv(leads[i]);
    }
    return mkdtemp(directory) == NULL || chdir(directory) != 0 ? -1 : setenv("HOME", directory, 1);
}

static int remove_entry(const char *path, const struct stat *status __attribute__((unused)),
                        int type __attribute__((unused)), struct FTW *walk __attribute__((unused)))
{
    return remove(path);
}

int scratch_teardown(void **state)
{
    AUTO_FREE char *directory = *state;

    return nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}

void scratch_write(const char *path, const char *contents)
{
    FILE *file = memory_check(fopen("scratch.new", "we"));

    fputs(contents, file);
    assert_int_equal(fclose(file), 0);
    assert_int_equal(chmod("scratch.new", 0700), 0);
    assert_int_equal(rename("scratch.new", path), 0);
}
