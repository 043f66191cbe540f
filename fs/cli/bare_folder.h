/* fs/cli/bare_folder.h: the folder beneath the mount, where a write must not look like success.
 *
 * It is closed at the start and stays so, because a daemon that crashes closes nothing. Root makes
 * it immutable, and another user takes the write permission away. Two folders are left as they are:
 * one that has files in it, and, for root, one in a temporary place, whose owner will want to
 * delete it. Blocks, so it runs before the mount is served and after it has gone. */
#pragma once

#include <sys/types.h>

#include "sched/base/text.h"

struct bare_folder {
    const char *path;
    bool was_made; /* By this daemon. */
    int fd; /* From before the mount, until it has been tried. */
    mode_t mode; /* As it was found. */
    bool was_immutable;
    enum protection {
        PROTECTION_IMMUTABLE,
        PROTECTION_READ_ONLY,
        PROTECTION_NONE_STRAYS,
        PROTECTION_NONE_TEMPORARY,
        PROTECTION_NONE_REFUSED,
    } protection;
    int refusal; /* An errno. */
    size_t n_strays;
    const char *stray; /* The name of one. */
};

/* Right before mounting on `path`, which it borrows. */
struct bare_folder bare_folder_open(struct arena *arena, const char *path, bool was_made);

/* Right after. Says on standard error what was found and done; without a mount, undoes it. */
void bare_folder_settle(struct bare_folder *folder, bool is_mounted);

/* Once the mount has gone. Removes a folder that this daemon made and could not close. */
void bare_folder_leave(const struct bare_folder *folder);
