#include "fs/remote/server/port.h"

#include <errno.h>
#include <netdb.h>
#include <poll.h>
#include <stdbool.h>
#include <string.h>
#include <sys/socket.h>

#include "sched/base/arena.h"
#include "sched/node/common/descriptor.h"

#define BIND_TRIES 50
#define BIND_GAP_MS 20

/* -1, with errno, on failure. */
static int listen_at(const struct addrinfo *address)
{
    const int yes = 1;
    int fd = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

    if (fd >= 0 &&
        (setsockopt(fd, SOL_SOCKET, SO_REUSEADDR, &yes, sizeof yes) != 0 ||
         bind(fd, address->ai_addr, address->ai_addrlen) != 0 || listen(fd, SOMAXCONN) != 0))
        descriptor_close(&fd);
    return fd;
}

static int listen_patiently(const struct addrinfo *found, const char *address, struct error *err)
{
    int fd = listen_at(found);

    for (int i = 0; fd < 0 && errno == EADDRINUSE && i < BIND_TRIES; i++) {
        poll(NULL, 0, BIND_GAP_MS);
        fd = listen_at(found);
    }
    return fd >= 0 ? fd : error_from_errno(err, "--listen: cannot listen at %s", address);
}

int port_open(const char *address, struct error *err)
{
    SCOPED_ARENA arena = {0};
    const struct addrinfo hints = {.ai_flags = AI_NUMERICHOST | AI_NUMERICSERV,
                                   .ai_socktype = SOCK_STREAM};
    const char *colon = strrchr(address, ':');
    struct addrinfo *found = NULL;

    if (!colon)
        return error_set(err, EINVAL, "--listen: %s is not ADDR:PORT", address);

    size_t length = (size_t)(colon - address);
    bool has_brackets = length >= 2 && address[0] == '[';
    const char *host = has_brackets ? arena_strndup(&arena, address + 1, length - 2)
                                    : arena_strndup(&arena, address, length);
    int rc = getaddrinfo(host, colon + 1, &hints, &found);

    if (rc != 0)
        return error_set(err, EINVAL, "--listen: cannot listen at %s: %s", address,
                         gai_strerror(rc));
    rc = listen_patiently(found, address, err);
    freeaddrinfo(found);
    return rc;
}
