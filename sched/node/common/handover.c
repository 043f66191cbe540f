#include "sched/node/common/handover.h"

#include <errno.h>
#include <stdalign.h>
#include <string.h>
#include <sys/socket.h>

#include "sched/node/common/descriptor.h"

#define FDS_BYTES (HANDOVER_FDS * sizeof(int))

struct rights {
    alignas(struct cmsghdr) char bytes[CMSG_SPACE(FDS_BYTES)];
};

static struct msghdr envelope_of(struct iovec *folder, struct rights *rights)
{
    return (struct msghdr){.msg_iov = folder,
                           .msg_iovlen = 1,
                           .msg_control = rights->bytes,
                           .msg_controllen = sizeof rights->bytes};
}

int handover_send(int connection, const char *folder, const int fds[HANDOVER_FDS])
{
    struct rights rights = {0};
    struct iovec path = {(char *)folder, strlen(folder) + 1};
    struct msghdr envelope = envelope_of(&path, &rights);
    struct cmsghdr *header = CMSG_FIRSTHDR(&envelope);

    *header = (struct cmsghdr){
        .cmsg_len = CMSG_LEN(FDS_BYTES), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
    memcpy(CMSG_DATA(header), fds, FDS_BYTES);
    return sendmsg(connection, &envelope, MSG_DONTWAIT | MSG_NOSIGNAL) < 0 ? -errno : 0;
}

bool handover_receive(int connection, struct handover *handover)
{
    struct rights rights = {0};
    struct iovec path = {handover->folder, sizeof handover->folder};
    struct msghdr envelope = envelope_of(&path, &rights);
    ssize_t length = recvmsg(connection, &envelope, 0);

    if (length <= 0)
        return false;
    handover->folder[length - 1] = '\0';
    memset(handover->fds, -1, FDS_BYTES);

    const struct cmsghdr *header = CMSG_FIRSTHDR(&envelope);
    if (header && header->cmsg_len <= CMSG_LEN(FDS_BYTES))
        memcpy(handover->fds, CMSG_DATA(header), header->cmsg_len - CMSG_LEN(0));
    for (size_t i = 0; i < HANDOVER_FDS && envelope.msg_flags & (MSG_TRUNC | MSG_CTRUNC); i++)
        descriptor_close(&handover->fds[i]);
    return true;
}
