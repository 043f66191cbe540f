#include "sched/node/common/readiness.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/time.h>
#include <sys/un.h>

#include "sched/base/text.h"
#include "sched/node/common/descriptor.h"

/* The manager's queue may be full during a boot, and a lost message would fail the start. */
#define PATIENCE_S 10

int readiness_notify(const char *status, struct error *err)
{
    SCOPED_ARENA arena = {0};
    const char *name = getenv("NOTIFY_SOCKET");
    struct sockaddr_un address = {.sun_family = AF_UNIX};

    if (!name || !*name)
        return 0;

    size_t length = strlen(name);
    if ((*name != '/' && *name != '@') || length > sizeof address.sun_path)
        return error_set(err, EINVAL, "NOTIFY_SOCKET is not the address of a Unix socket");
    memcpy(address.sun_path, name, length);
    if (*name == '@')
        address.sun_path[0] = '\0';

    const char *message =
        arena_printf(&arena, "READY=1\nSTATUS=%s\n", printable(&arena, bytes_of(status), 1024));
    const struct timeval patience = {.tv_sec = PATIENCE_S};
    SCOPED_FD fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_CLOEXEC, 0);
    if (fd < 0 || setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &patience, sizeof patience) < 0 ||
        sendto(fd, message, strlen(message), MSG_NOSIGNAL, (const struct sockaddr *)&address,
               (socklen_t)(offsetof(struct sockaddr_un, sun_path) + length)) < 0)
        return error_from_errno(err, "cannot tell the service manager at %s of the start", name);
    return 0;
}
