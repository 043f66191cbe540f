/* tests/unit/store/disk.h: stands between SQLite and the disk, to count, hold up or fail its syncs.
 * The program's own fsync and fdatasync take the place of libc's. */
#pragma once

#include <stdatomic.h>

extern atomic_int disk_n_syncs;
extern atomic_int disk_sync_errno; /* While not 0, every sync fails with it. */

/* The next sync waits for disk_release(). */
void disk_hold(void);
void disk_await_held(void);
void disk_release(void);
