#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "fs/watch/helper/helper.h"

/* Someone else's stat may restore the true owner between the lookup and the check. */
#define TRIES 8

/* Setting the mtime alone counts as a modification; with the atime it would be IN_ATTRIB. */
static void ring(const char *path)
{
    const struct timespec times[] = {{.tv_nsec = UTIME_OMIT}, {.tv_nsec = UTIME_NOW}};
    const char *name = strrchr(path, '/');

    for (int i = 0; i < TRIES; i++)
        if (utimensat(AT_FDCWD, path, times, AT_SYMLINK_NOFOLLOW) == 0 || errno != EPERM)
            break;
    /* See look_up_by_id() in fs/fuse/wake/bell.c. */
    if (name && name[1 + strspn(name + 1, "0123456789.")] == '\0')
        (void)access(path, F_OK);
}

int ring_main(void)
{
    char path[PATH_MAX];
    ssize_t length;

    while ((length = read(STDIN_FILENO, path, sizeof path - 1)) > 0) {
        path[length] = '\0';
        ring(path);
    }
    return EXIT_SUCCESS;
}
