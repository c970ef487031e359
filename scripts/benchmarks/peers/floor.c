/* floor PORT CERT KEY: the most that libmicrohttpd and GnuTLS can do. It reads each request over
 * TLS on loopback, and answers a constant. */
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "base/file.h"

static enum MHD_Result handle(void *closure, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **state)
{
    static char answer[] =
        "{\"apiVersion\":\"admission.k8s.io/v1\",\"kind\":\"AdmissionReview\",\"response\":"
        "{\"uid\":\"5e032b11-eb10-4b0b-94fe-8622b443cf15\",\"allowed\":true}}";

    (void)closure, (void)path, (void)method, (void)version;
    if (*state == NULL) {
        *state = memory_new(sizeof(struct text));
        return MHD_YES;
    }
    if (*size > 0) {
        text_append_bytes(*state, data, *size);
        *size = 0;
        return MHD_YES;
    }
    text_done(*state);
    free(*state);
    struct MHD_Response *response =
        MHD_create_response_from_buffer(sizeof answer - 1, answer, MHD_RESPMEM_PERSISTENT);
    enum MHD_Result queued = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    return queued;
}

int main(int argc, char **argv)
{
    AUTO_TEXT struct text certificate = {0};
    AUTO_TEXT struct text key = {0};
    struct error err = {"usage: floor PORT CERT KEY"};

    if (argc != 4 || !file_read(argv[2], MIB, &certificate, &err) ||
        !file_read(argv[3], MIB, &key, &err)) {
        fprintf(stderr, "%s\n", err.message);
        return 2;
    }
    struct sockaddr_in address = {.sin_family = AF_INET,
                                  .sin_port = htons((uint16_t)strtol(argv[1], NULL, 10)),
                                  .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
    if (MHD_start_daemon(MHD_USE_EPOLL_INTERNAL_THREAD | MHD_USE_TLS, 0, NULL, NULL, handle, NULL,
                         MHD_OPTION_SOCK_ADDR, &address, MHD_OPTION_HTTPS_MEM_CERT,
                         certificate.data, MHD_OPTION_HTTPS_MEM_KEY, key.data,
                         MHD_OPTION_END) == NULL) {
        return 1;
    }
    return pause();
}
