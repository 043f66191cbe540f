/* tests/campaign/vfs.c: a VFS beneath SQLite that knows which bytes of each file are unsynced.
 *
 * Only a sync takes them to the platter, so a power loss drops the rest. The first sync of a file
 * takes all of it, since it also covers what a daemon wrote before it was killed. */
#include <sqlite3.h>
#include <stddef.h>

#include "tests/campaign/preload.h"

#pragma weak sqlite3_vfs_find
#pragma weak sqlite3_vfs_register

/* Follows the real VFS's own part of each sqlite3_file. */
struct tracker {
    sqlite3_io_methods methods;
    const sqlite3_io_methods *real;
    struct span unsynced;
};

static sqlite3_vfs *real_vfs;

static struct tracker *tracker_of(sqlite3_file *file)
{
    return (struct tracker *)((char *)file + real_vfs->szOsFile);
}

static int vfs_write(sqlite3_file *file, const void *bytes, int length, sqlite3_int64 offset)
{
    struct tracker *tracker = tracker_of(file);

    if (offset < tracker->unsynced.from)
        tracker->unsynced.from = offset;
    if (offset + length > tracker->unsynced.to)
        tracker->unsynced.to = offset + length;
    return tracker->real->xWrite(file, bytes, length, offset);
}

static int vfs_truncate(sqlite3_file *file, sqlite3_int64 size)
{
    tracker_of(file)->unsynced = SPAN_ALL;
    return tracker_of(file)->real->xTruncate(file, size);
}

static int vfs_sync(sqlite3_file *file, int flags)
{
    struct tracker *tracker = tracker_of(file);

    unsynced = tracker->unsynced;
    int result = tracker->real->xSync(file, flags);
    unsynced = SPAN_ALL;
    if (result == SQLITE_OK)
        tracker->unsynced = (struct span){INT64_MAX, 0};
    return result;
}

static int vfs_open(sqlite3_vfs *vfs, const char *name, sqlite3_file *file, int flags, int *granted)
{
    struct tracker *tracker = tracker_of(file);
    int result = real_vfs->xOpen(real_vfs, name, file, flags, granted);

    (void)vfs;
    if (result != SQLITE_OK)
        return result;
    *tracker = (struct tracker){*file->pMethods, file->pMethods, SPAN_ALL};
    tracker->methods.xWrite = vfs_write;
    tracker->methods.xTruncate = vfs_truncate;
    tracker->methods.xSync = vfs_sync;
    file->pMethods = &tracker->methods;
    return SQLITE_OK;
}

void vfs_install(void)
{
    static sqlite3_vfs vfs;

    if (!sqlite3_vfs_find)
        return;
    real_vfs = sqlite3_vfs_find(NULL);
    vfs = *real_vfs;
    vfs.zName = "campaign";
    vfs.szOsFile += (int)sizeof(struct tracker);
    vfs.xOpen = vfs_open;
    sqlite3_vfs_register(&vfs, 1);
}
