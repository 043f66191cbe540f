/* fs/watch/watch.h: --watch, which registers the job files of an ordinary folder.
 *
 * A child reads the folder and sends a listing whenever it may have changed (helper/). For each,
 * a round (round.h) compares the files with the notes in the store, which say what each job was
 * last given, and submits commands for the differences. Faults are kept in memory, since the next
 * start finds them again. */
#pragma once

#include "fs/unsaved.h"
#include "sched/engine/engine.h"

struct watch;

/* Borrowed until watch_stop(). */
struct watch_config {
    const char *folder; /* Absolute, with its links as they are. It need not exist. */
    bool prunes;
    const char *mount_path;
    bool has_group;
    uint32_t gid; /* Of the group that may use the mount. */
    struct unsaved *errors; /* Where `error` finds the faults. */
};

/* The path made absolute, without "." and spare slashes, so that notes know it however it is typed.
 */
const char *watch_folder_name(struct arena *arena, const char *working_directory, const char *path);

struct watch *watch_start(uv_loop_t *loop, struct engine *engine,
                          const struct watch_config *config);

/* Submits nothing more, and frees it once what is under way has ended. Takes NULL too. */
void watch_stop(struct watch *watch);
