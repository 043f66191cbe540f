#include "tests/campaign/preload.h"

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <spawn.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define STALL_POLL_US 1000

struct switches *switches;
_Thread_local struct span unsynced = {0, INT64_MAX};

static const char *work;
static int role;
static dev_t disk;

/* A model of the disk that has failed would make the campaign's verdict worthless. */
static void must(bool holds, const char *what)
{
    if (holds)
        return;
    perror(what);
    abort();
}

__attribute__((constructor)) static void preload_start(void)
{
    char path[PATH_MAX];
    struct stat found;

    work = getenv("CAMPAIGN");
    role = strcmp(program_invocation_short_name, "jobfs") == 0 ? IN_DAEMON : IN_SHIMS;
    (void)snprintf(path, sizeof path, "%s/disk", work);
    must(stat(path, &found) == 0, path);
    disk = found.st_dev;

    (void)snprintf(path, sizeof path, "%s/switches", work);
    int fd = open(path, O_RDWR | O_CLOEXEC);
    switches = mmap(NULL, sizeof *switches, PROT_READ | PROT_WRITE, MAP_SHARED, fd, 0);
    must(switches != MAP_FAILED, path);
    close(fd);
    vfs_install();
}

void fault_point_reach(const char *name)
{
    if (switches->passes_left <= 0 || strcmp(switches->point, name) != 0 ||
        atomic_fetch_sub(&switches->passes_left, 1) != 1)
        return;
    switches->stopped_pid = getpid();
    (void)raise(SIGSTOP);
}

/* The daemon gives its children no environment, so a shim would go without this library. */
// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name)
int posix_spawn(pid_t *pid, const char *path, const posix_spawn_file_actions_t *actions,
                const posix_spawnattr_t *attributes, char *const argv[], char *const envp[])
{
    __typeof__(posix_spawn) *next = dlsym(RTLD_NEXT, "posix_spawn");
    char preload[PATH_MAX];
    char campaign[PATH_MAX];
    char *const own[] = {preload, campaign, NULL};

    (void)snprintf(preload, sizeof preload, "LD_PRELOAD=%s", getenv("LD_PRELOAD"));
    (void)snprintf(campaign, sizeof campaign, "CAMPAIGN=%s", work);
    return next(pid, path, actions, attributes, argv,
                strcmp(argv[0], "jobfs-shim") == 0 ? own : envp);
}

/* ---- The platter ---- */

/* In place: a process that is killed here leaves some of the bytes, as a power loss would. */
static void file_keep(int from, const char *kept, off_t size)
{
    char bytes[1 << 16];
    int to = open(kept, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    ssize_t length = 0;

    must(to >= 0 && ftruncate(to, size) == 0, kept);
    for (off_t at = unsynced.from;
         at < unsynced.to && (length = pread(from, bytes, sizeof bytes, at)) > 0; at += length)
        must(pwrite(to, bytes, (size_t)length, at) == length, kept);
    close(to);
}

/* Shims sync the same folder at once, and an older listing must not replace a newer one. */
static void folder_keep(int from, const char *kept)
{
    char path[PATH_MAX + 8];

    (void)snprintf(path, sizeof path, "%s/switches", work);
    int lock = open(path, O_RDONLY | O_CLOEXEC);
    must(flock(lock, LOCK_EX) == 0, path);

    (void)snprintf(path, sizeof path, "%s.new", kept);
    DIR *folder = fdopendir(dup(from));
    FILE *listing = fopen(path, "we");
    must(folder && listing, path);
    for (const struct dirent *entry = NULL; (entry = readdir(folder));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            (void)fprintf(listing, "%ju %d %s\n", (uintmax_t)entry->d_ino, entry->d_type,
                          entry->d_name);
    must(fclose(listing) == 0 && rename(path, kept) == 0, kept);
    closedir(folder);
    close(lock);
}

static void inode_keep(int fd, const struct stat *found)
{
    char path[PATH_MAX];

    (void)snprintf(path, sizeof path, "/proc/self/fd/%d", fd); /* `fd` may be write-only. */
    int from = open(path, O_RDONLY | O_CLOEXEC);
    must(from >= 0, path);
    (void)snprintf(path, sizeof path, "%s/platter/%ju", work, (uintmax_t)found->st_ino);
    if (S_ISDIR(found->st_mode))
        folder_keep(from, path);
    else
        file_keep(from, path, found->st_size);
    close(from);
}

/* ---- The disk ---- */

static bool is_on_disk(int fd, struct stat *found)
{
    return fstat(fd, found) == 0 && found->st_dev == disk;
}

static void disk_wait(void)
{
    if (switches->sync_delay_us > 0)
        usleep((useconds_t)switches->sync_delay_us);
    switches->n_stalled += role == IN_DAEMON && switches->is_stalled;
    while (switches->is_stalled)
        usleep(STALL_POLL_US);
}

int fsync(int fd)
{
    struct stat found;

    if (!is_on_disk(fd, &found))
        return (int)syscall(SYS_fsync, fd);
    if (switches->skips_syncs & role)
        return 0;
    disk_wait();

    int code = switches->sync_errno;
    if (code == 0)
        inode_keep(fd, &found);
    errno = code;
    return code ? -1 : 0;
}

int fdatasync(int fildes)
{
    return fsync(fildes);
}

/* SQLite's files and the attempts' records are written with this. */
ssize_t pwrite(int fd, const void *buf, size_t nbytes, off_t offset)
{
    int code = switches->write_errno;
    struct stat found;

    if (code == 0 || !is_on_disk(fd, &found))
        return ((__typeof__(pwrite) *)dlsym(RTLD_NEXT, "pwrite64"))(fd, buf, nbytes, offset);
    errno = code;
    return -1;
}
