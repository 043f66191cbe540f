/* The staging folder, and the renames out of it. */
#include <errno.h>
#include <ftw.h>
#include <glob.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "sched/node/aide/fetch.h"
#include "sched/node/aide/place.h"
#include "sched/node/common/descriptor.h"
#include "sched/node/common/layout.h"
#include "sched/node/common/path.h"

#define WALK_MAX_FDS 16

static int entry_remove(const char *path, const struct stat *found, int type, struct FTW *walk)
{
    (void)found;
    (void)type;
    (void)walk;
    (void)remove(path);
    return 0;
}

void stage_remove(void)
{
    nftw(STAGE, entry_remove, WALK_MAX_FDS, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

int stage_make(struct fetch *fetch)
{
    stage_remove();
    return mkdir(STAGE, MODE_PRIVATE) < 0 ? fetch_fail_locally(fetch, STAGE) : 0;
}

int stage_find_subdir(struct fetch *fetch, const char **path)
{
    const char *subdir = fetch->source.subdir;
    glob_t matches = {0};
    size_t n_matches = 0;

    if (glob(arena_printf(fetch->arena, STAGE_TREE "/%s", subdir), 0, NULL, &matches) == 0)
        n_matches = matches.gl_pathc;
    /* A pattern such as ".[.]" matches "..". */
    *path = n_matches == 1 ? path_clean(fetch->arena, matches.gl_pathv[0]) : NULL;
    globfree(&matches);
    if (*path)
        return 0;
    return fetch_fail(fetch, EINVAL, subdir, "its //subdirectory matches %s of the archive",
                      n_matches > 1 ? "several entries" : "no entry");
}

static bool is_folder(int parent, const char *name)
{
    struct stat found;

    return fstatat(parent, name, &found, AT_SYMLINK_NOFOLLOW) == 0 && S_ISDIR(found.st_mode);
}

/* A rename replaces a link instead of following it. Folders that are there stay, as they are. */
static int folder_merge(struct fetch *fetch, int from, int to)
{
    SCOPED_ARENA arena = {0};
    size_t n_names = 0;
    const char **names = folder_names(&arena, from, ".", &n_names);
    int rc = 0;

    for (size_t i = 0; i < n_names && rc == 0; i++) {
        bool joins = is_folder(from, names[i]) && is_folder(to, names[i]);
        SCOPED_FD inner_from = joins ? openat(from, names[i], OPEN_FOLDER) : -1;
        SCOPED_FD inner_to = joins ? openat(to, names[i], OPEN_FOLDER) : -1;

        if (inner_from >= 0 && inner_to >= 0)
            rc = folder_merge(fetch, inner_from, inner_to);
        else if (joins || renameat(from, names[i], to, names[i]) < 0)
            rc = fetch_fail_locally(fetch, names[i]);
    }
    return rc;
}

static int folder_install(struct fetch *fetch, int from, const char *place)
{
    SCOPED_FD to = place_open_folder(fetch->aide, place, true);

    /* The fetch is not run again after a power loss, so its files must outlast one. */
    if (to < 0 || syncfs(from) < 0)
        return fetch_fail_locally(fetch, place);
    return folder_merge(fetch, from, to);
}

static int file_install(struct fetch *fetch, int from, const char *old_name, const char *place)
{
    const char *name = NULL;
    SCOPED_FD to = place_open_parent(fetch->aide, place, true, &name);

    if (to >= 0 && renameat(from, old_name, to, name) == 0)
        return 0;
    if (errno == EISDIR)
        return fetch_fail(fetch, EINVAL, place, "there is a folder where its file is to go");
    return fetch_fail_locally(fetch, place);
}

int stage_install(struct fetch *fetch, const char *path, const char *place)
{
    const char *staged = arena_printf(fetch->arena, "%s/%s", fetch->aide->launch->task, path);
    const char *name = NULL;
    SCOPED_FD parent = place_open_parent(fetch->aide, staged, false, &name);
    SCOPED_FD entry = parent < 0 ? -1 : openat(parent, name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC);

    if (entry < 0)
        return fetch_fail_locally(fetch, path);
    if (is_folder(parent, name))
        return folder_install(fetch, entry, place);
    return fsync(entry) < 0 ? fetch_fail_locally(fetch, place)
                            : file_install(fetch, parent, name, place);
}
