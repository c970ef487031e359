/* floor PORT CERT KEY: what libmicrohttpd and GnuTLS cost alone. It reads each request over TLS on
 * loopback, and answers a constant. For a real API server, /allow and /patch put in the uid. */
#include <microhttpd.h>
#include <netinet/in.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

#define ANSWER(uid, rest)                                                                \
    "{\"apiVersion\":\"admission.k8s.io/v1\",\"kind\":\"AdmissionReview\",\"response\":" \
    "{\"uid\":\"" uid "\",\"allowed\":true" rest "}}"

/* [{"op":"add","path":"/spec/template/spec/tolerations","value":[{"operator":"Exists"}]}] */
#define PATCH                                                                                      \
    ",\"patchType\":\"JSONPatch\",\"patch\":"                                                      \
    "\"W3sib3AiOiJhZGQiLCJwYXRoIjoiL3NwZWMvdGVtcGxhdGUvc3BlYy90b2xlcmF0aW9ucyIsInZhbHVlIjpbeyJvcG" \
    "VyYXRvciI6IkV4aXN0cyJ9XX1d\""

static struct MHD_Response *response_new(const char *path, const struct text *review)
{
    static char constant[] = ANSWER("5e032b11-eb10-4b0b-94fe-8622b443cf15", "");
    static const char uid_key[] = "\"uid\":\"";
    bool mutates = text_equal(path, "/patch");
    const char *uid =
        mutates || text_equal(path, "/allow") ? strstr(text_string(review), uid_key) : NULL;

    if (uid == NULL) {
        return MHD_create_response_from_buffer(sizeof constant - 1, constant,
                                               MHD_RESPMEM_PERSISTENT);
    }
    bool patches = mutates && strstr(review->data, "\"Exists\"") == NULL;
    char *answer = text_format(ANSWER("%.36s", "%s"), uid + strlen(uid_key), patches ? PATCH : "");
    struct MHD_Response *response =
        MHD_create_response_from_buffer(strlen(answer), answer, MHD_RESPMEM_MUST_FREE);
    MHD_add_response_header(response, "Content-Type", "application/json");
    return response;
}

static enum MHD_Result handle(void *closure, struct MHD_Connection *connection, const char *path,
                              const char *method, const char *version, const char *data,
                              size_t *size, void **state)
{
    (void)closure, (void)method, (void)version;
    if (*state == NULL) {
        *state = memory_new(sizeof(struct text));
        return MHD_YES;
    }
    if (*size > 0) {
        text_append_bytes(*state, data, *size);
        *size = 0;
        return MHD_YES;
    }
    struct MHD_Response *response = response_new(path, *state);
    enum MHD_Result queued = MHD_queue_response(connection, MHD_HTTP_OK, response);
    MHD_destroy_response(response);
    text_done(*state);
    free(*state);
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
