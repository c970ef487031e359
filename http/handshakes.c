#include "http/handshakes.h"

#include <sys/epoll.h>
#include <unistd.h>

#include "http/tls.h"

/* So that requests get their turn in a burst of new connections. */
enum {
    MOST_AT_ONCE = 8
};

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

void handshakes_resume(struct handshakes *handshakes)
{
    struct epoll_event ready[MOST_AT_ONCE];
    int count = LIST_EMPTY(&handshakes->suspended)
                    ? 0
                    : epoll_wait(handshakes->epoll_fd, ready, MOST_AT_ONCE, 0);

    for (int i = 0; i < count; i++) {
        resume(handshakes, ready[i].data.ptr);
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
