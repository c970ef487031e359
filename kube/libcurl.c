#include "kube/libcurl.h"

#include <curl/curl.h>
#include <pthread.h>

/* Debian's libcurl always starts libssh2, and that starts OpenSSL, which takes a seventh of a
 * server's memory. Only HTTP is ever spoken, so this stands in for libssh2's own function. */
int libssh2_init(int flags);

int libssh2_init(int flags)
{
    (void)flags;
    return 0;
}

static void start(void)
{
    curl_global_init(CURL_GLOBAL_DEFAULT);
}

void libcurl_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;

    pthread_once(&once, start);
}
