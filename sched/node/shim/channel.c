#include "sched/node/shim/channel.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <string.h>
#include <sys/socket.h>
#include <unistd.h>

#include "sched/base/arena.h"
#include "sched/base/fault_point.h"
#include "sched/node/common/descriptor.h"

bool channel_inherit(const char *folder, int end)
{
    sigset_t all;

    sigfillset(&all);
    sigprocmask(SIG_SETMASK, &all, NULL);
    descriptors_close_from(end);
    for (int fd = SHIM_FD_STATUS; fd < end; fd++)
        if (fcntl(fd, F_SETFD, FD_CLOEXEC) < 0)
            return false;
    return chdir(folder) == 0;
}

void channel_watch(const struct channel *channel, struct pollfd *watched)
{
    watched[0] = (struct pollfd){.fd = SHIM_FD_LISTENER, .events = POLLIN};
    watched[1] = (struct pollfd){.fd = channel->connection,
                                 .events = channel->owes_status ? POLLIN | POLLOUT : POLLIN};
}

static bool connection_receive(struct channel *channel, struct wish *wish)
{
    char bytes[MESSAGE_MAX_BYTES];

    while (channel->connection >= 0) {
        ssize_t length = recv(channel->connection, bytes, sizeof bytes, MSG_DONTWAIT);

        if (length > 0 && wish_decode(bytes, (size_t)length, wish))
            return true;
        if (length < 0 && errno == EAGAIN)
            break;
        /* A reset is reported ahead of what the daemon sent before it died. */
        if (length == 0 || (length < 0 && errno != ECONNRESET))
            descriptor_close(&channel->connection);
    }
    return false;
}

bool channel_receive(struct channel *channel, struct wish *wish)
{
    while (!connection_receive(channel, wish)) {
        int newer = accept4(SHIM_FD_LISTENER, NULL, NULL, SOCK_CLOEXEC);

        if (newer < 0)
            return false;
        descriptor_close(&channel->connection);
        channel->connection = newer;
        channel->owes_status = true;
    }
    return true;
}

int channel_publish(struct channel *channel, const struct attempt_status *status, bool syncs)
{
    struct message message = status_encode(status);
    int rc = 0;

    if (memcmp(message.bytes, channel->published.bytes, MESSAGE_BYTES) != 0) {
        rc = status_store(SHIM_FD_STATUS, status);
        FAULT_POINT("shim-status-written");
        if (rc == 0 && syncs && fdatasync(SHIM_FD_STATUS) < 0)
            rc = -errno;
        channel->published = message;
        channel->owes_status = true;
    }
    if (channel->owes_status && channel->connection >= 0)
        channel->owes_status = message_send(channel->connection, &message) == -EAGAIN;
    return rc;
}

/* From the attempt's folder up to allocs/: any of them may be new. */
int channel_sync(void)
{
    static const char *const folders[] = {".", "..", "../..", "../../.."};

    if (fdatasync(SHIM_FD_STATUS) < 0)
        return -errno;
    for (size_t i = 0; i < COUNT_OF(folders); i++) {
        SCOPED_FD folder = open(folders[i], O_RDONLY | O_DIRECTORY | O_CLOEXEC);

        if (folder < 0 || fsync(folder) < 0)
            return -errno;
    }
    return 0;
}
