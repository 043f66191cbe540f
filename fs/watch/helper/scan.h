/* fs/watch/helper/scan.h: reads the job files of a folder, and judges whom each may speak for.
 *
 * A file acts as its owner, so nobody else may have had a hand in it: not by writing it, nor by a
 * link of either kind. A file that fails that test is not opened. */
#pragma once

#include "fs/watch/helper/lookout.h"
#include "fs/watch/listing.h"

struct scanner {
    const char *folder; /* Both absolute. */
    const char *mount;
    bool has_group;
    gid_t gid; /* Of the group that may use the mount. */
    struct lookout lookout;
};

struct listing scanner_scan(struct scanner *scanner, struct arena *arena);
