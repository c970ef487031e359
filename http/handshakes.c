#include "http/handshakes.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "http/tls.h"

void handshakes_init(struct handshakes *handshakes)
{
    *handshakes = (struct handshakes){.epoll_fd = epoll_create1(EPOLL_CLOEXEC)};
}

void handshakes_add(struct handshakes *handshakes, struct handshake *handshake)
{
    LIST_INSERT_HEAD(&handshakes->running, handshake, link);
}

void handshakes_remove(struct handshake *handshake)
{
    if (handshake->link.le_prev != NULL) {
        LIST_REMOVE(handshake, link);
        handshake->link.le_prev = NULL;
    }
}

static void resume(struct handshakes *handshakes, struct handshake *handshake)
{
    epoll_ctl(handshakes->epoll_fd, EPOLL_CTL_DEL, handshake->socket, NULL);
    handshakes_remove(handshake);
    handshakes_add(handshakes, handshake);
    MHD_resume_connection(handshake->connection);
}

/* One for each run, so that in a burst a request waits for one signature at a time. */
void handshakes_resume(struct handshakes *handshakes)
{
    struct epoll_event ready;

    if (!LIST_EMPTY(&handshakes->suspended) &&
        epoll_wait(handshakes->epoll_fd, &ready, 1, 0) == 1) {
        resume(handshakes, ready.data.ptr);
    }
}

void handshakes_suspend(struct handshakes *handshakes)
{
    while (!LIST_EMPTY(&handshakes->running)) {
        struct handshake *handshake = LIST_FIRST(&handshakes->running);
        bool writes = gnutls_record_get_direction(handshake->session) == 1;
        struct epoll_event wanted = {writes ? EPOLLOUT : EPOLLIN, {.ptr = handshake}};

        handshakes_remove(handshake);
        /* One that cannot be watched stays with the library. */
        if (!tls_is_established(handshake->session) &&
            epoll_ctl(handshakes->epoll_fd, EPOLL_CTL_ADD, handshake->socket, &wanted) == 0) {
            LIST_INSERT_HEAD(&handshakes->suspended, handshake, link);
            MHD_suspend_connection(handshake->connection);
        }
    }
}

void handshakes_done(struct handshakes *handshakes)
{
    while (!LIST_EMPTY(&handshakes->suspended)) {
        resume(handshakes, LIST_FIRST(&handshakes->suspended));
    }
    close(handshakes->epoll_fd);
}
