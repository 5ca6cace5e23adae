/* Takes orders over HTTP, one at a time, until TERM sets a flag. */
#define _GNU_SOURCE

#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

static volatile sig_atomic_t stopping;

static void stop(int number)
{
    (void)number;
    stopping = 1;
}

static int listen_on(in_port_t port)
{
    struct sockaddr_in address = {
        .sin_family = AF_INET,
        .sin_port = htons(port),
        .sin_addr.s_addr = htonl(INADDR_LOOPBACK),
    };
    int on = 1;
    int listener = socket(AF_INET, SOCK_STREAM | SOCK_NONBLOCK, 0);
    if (listener < 0 || setsockopt(listener, SOL_SOCKET, SO_REUSEADDR, &on, sizeof on) < 0 ||
        bind(listener, (struct sockaddr *)&address, sizeof address) < 0 || listen(listener, 16) < 0)
        err(1, "cannot listen");
    return listener;
}

static void take_order(int connection, int store)
{
    char request[1024] = "";
    unsigned id;
    if (read(connection, request, sizeof request - 1) <= 0 || sscanf(request, "POST /%u", &id) != 1)
        return;
    if (dprintf(store, "%u\n", id) < 0)
        err(1, "cannot store order %u", id);
    dprintf(connection, "HTTP/1.0 200 OK\r\n\r\nack %u\n", id);
}

int main(int argc, char **argv)
{
    bool fixed = strcmp(argv[argc - 1], "fixed") == 0;
    signal(SIGPIPE, SIG_IGN);
    signal(SIGTERM, stop);

    sigset_t term, unblocked;
    sigemptyset(&term);
    sigaddset(&term, SIGTERM);
    /* TERM then comes only inside ppoll, never between the test of the flag and the wait. */
    if (fixed)
        sigprocmask(SIG_BLOCK, &term, &unblocked);

    int store = open("store", O_CREAT | O_APPEND | O_WRONLY, 0644);
    if (store < 0)
        err(1, "cannot open the store");
    struct pollfd listener = {.fd = listen_on(18080), .events = POLLIN};

    while (!stopping) {
        fputs("waiting for an order\n", stderr);
        int ready = fixed ? ppoll(&listener, 1, NULL, &unblocked) : poll(&listener, 1, -1);
        if (ready < 0 && errno != EINTR)
            err(1, "cannot wait");
        int connection = ready > 0 ? accept(listener.fd, NULL, NULL) : -1;
        if (connection >= 0) {
            take_order(connection, store);
            close(connection);
        }
    }
    return 0;
}
