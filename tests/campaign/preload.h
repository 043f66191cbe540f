/* tests/campaign/preload.h: the library that the campaign preloads into the daemon and its shims.
 *
 * It stops a process at a fault point, makes the disk fail or stall, and keeps the *platter*: a
 * folder with what a power loss must leave. That has a file for each inode that was ever synced,
 * named by its number, with the bytes of a file or the "INODE TYPE NAME" lines of a folder. */
#pragma once

#include <stdatomic.h>
#include <stdint.h>

enum { IN_DAEMON = 1, IN_SHIMS = 2 };

/* The file $CAMPAIGN/switches, which every process maps. disk.py has the same layout. */
struct switches {
    char point[64];
    atomic_int passes_left; /* Whoever takes this to 0 at `point` stops, */
    atomic_int stopped_pid; /* and says so here. */
    atomic_int write_errno;
    atomic_int sync_errno;
    atomic_int sync_delay_us;
    atomic_int is_stalled; /* No sync returns. */
    atomic_int n_stalled; /* The daemon's syncs that wait for that to end. */
    atomic_int skips_syncs; /* A planted fault: IN_DAEMON or IN_SHIMS. */
};

struct span {
    int64_t from;
    int64_t to;
};

extern struct switches *switches;

/* What this thread's next sync of a file has to copy. */
extern _Thread_local struct span unsynced;
#define SPAN_ALL ((struct span){0, INT64_MAX})

/* Makes the test VFS SQLite's default. Does nothing in a program without SQLite. */
void vfs_install(void);
