#include "sched/node/common/host.h"

#include <fcntl.h>
#include <string.h>
#include <sys/random.h>
#include <time.h>
#include <unistd.h>

#include "sched/base/times.h"
#include "sched/node/common/descriptor.h"

static int64_t clock_read_ms(clockid_t clock)
{
    struct timespec now = {0};

    clock_gettime(clock, &now);
    return now.tv_sec * SECOND_MS + now.tv_nsec / NS_PER_MS;
}

int64_t host_wall_ms(void)
{
    return clock_read_ms(CLOCK_REALTIME);
}

int64_t host_monotonic_ms(void)
{
    return clock_read_ms(CLOCK_MONOTONIC);
}

uint64_t host_entropy(void)
{
    uint64_t value = 0;

    /* Early in a boot the kernel may have none yet. Uniqueness matters here, secrecy does not. */
    if (getrandom(&value, sizeof value, GRND_NONBLOCK) != sizeof value)
        value = (uint64_t)host_wall_ms() << 22 ^ (uint64_t)getpid();
    return value;
}

const char *host_boot_id(void)
{
    static char id[BOOT_ID_BYTES];

    if (id[0] == '\0') {
        file_read_start(AT_FDCWD, "/proc/sys/kernel/random/boot_id", id, sizeof id);
        id[strcspn(id, "\n")] = '\0';
    }
    return id;
}
