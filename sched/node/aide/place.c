#include "sched/node/aide/place.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>

#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/node/common/path.h"

#define MODE_FOLDER 0755

static const char *path_from_work(const struct aide *aide, const char *path)
{
    const struct launch *launch = aide->launch;
    const char *work = arena_printf(aide->arena, "%s/" LAYOUT_WORK, launch->alloc_folder);

    if (launch_is_isolated(launch) && path_within(path, "/" LAYOUT_SHARED))
        return path;
    /* There the task's folder is the root, in which alloc/ is the shared one. */
    if (string_equal(launch->driver, DRIVER_EXEC) && path_within(path, LAYOUT_SHARED))
        return path;
    if (path_within(path, work))
        return path_within(path, work);
    return arena_printf(aide->arena, "%s/%s", launch->task, path);
}

const char *place_resolve(const struct aide *aide, const char *written)
{
    const char *path = path_from_work(aide, environment_substitute(aide->environment, written));
    SCOPED_TEXT place = {0};

    for (char *rest = arena_strdup(aide->arena, path); rest;) {
        const char *part = strsep(&rest, "/");
        const char *parts = text_string(&place);

        if (strcmp(part, "..") == 0 && place.length == 0)
            return NULL;
        if (strcmp(part, "..") == 0)
            text_resize(&place, (size_t)(strrchr(parts, '/') - parts));
        else if (*part && strcmp(part, ".") != 0)
            text_printf(&place, "/%s", part);
    }
    return place.length > 0 ? arena_strdup(aide->arena, place.data + 1) : NULL;
}

static int folder_enter(int parent, const char *name, bool makes)
{
    struct stat found;

    if (makes && mkdirat(parent, name, MODE_FOLDER) < 0 && errno != EEXIST)
        return -1;

    int folder = openat(parent, name, OPEN_FOLDER);
    if (folder < 0 && errno == ENOTDIR && fstatat(parent, name, &found, AT_SYMLINK_NOFOLLOW) == 0)
        errno = S_ISLNK(found.st_mode) ? ELOOP : ENOTDIR;
    return folder;
}

/* The way starts at "..", since the user may be unable to pass the folders above the state folder.
 * Nothing is made beside the alloc's own folders. */
int place_open_folder(const struct aide *aide, const char *place, bool makes)
{
    char *rest = arena_strdup(aide->arena, place);
    const char *top = arena_printf(aide->arena, "../%s", strsep(&rest, "/"));
    int folder = folder_enter(AT_FDCWD, top, false);

    while (rest && folder >= 0) {
        SCOPED_FD parent = folder;

        folder = folder_enter(parent, strsep(&rest, "/"), makes);
    }
    return folder;
}

int place_open_parent(const struct aide *aide, const char *place, bool makes, const char **name)
{
    const char *slash = strrchr(place, '/');

    if (!slash) {
        errno = EISDIR;
        return -1;
    }
    *name = slash + 1;
    return place_open_folder(aide, arena_strndup(aide->arena, place, (size_t)(slash - place)),
                             makes);
}

const char *place_strerror(int code)
{
    return code == ELOOP ? "its path leads through a symbolic link" : strerror(code);
}
