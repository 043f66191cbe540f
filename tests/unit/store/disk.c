#include "tests/unit/store/disk.h"

#include <errno.h>
#include <semaphore.h>
#include <stdbool.h>
#include <sys/syscall.h>
#include <unistd.h>

atomic_int disk_n_syncs;
atomic_int disk_sync_errno;

static atomic_bool holds_next;
static sem_t held;
static sem_t released;

void disk_hold(void)
{
    sem_init(&held, 0, 0);
    sem_init(&released, 0, 0);
    holds_next = true;
}

void disk_await_held(void)
{
    sem_wait(&held);
}

void disk_release(void)
{
    sem_post(&released);
}

static int disk_sync(long call, int fd)
{
    disk_n_syncs++;
    if (atomic_exchange(&holds_next, false)) {
        sem_post(&held);
        sem_wait(&released);
    }
    errno = disk_sync_errno;
    return errno ? -1 : (int)syscall(call, fd);
}

int fsync(int fd)
{
    return disk_sync(SYS_fsync, fd);
}

int fdatasync(int fildes)
{
    return disk_sync(SYS_fdatasync, fildes);
}
