/* sched/spec/hcl/host.h: what the file and random functions need from outside.
 *
 * Only the offline commands have a host. The daemon must not read files for whoever writes a spec,
 * and equal texts must give it equal jobs. */
#pragma once

#include "sched/base/error.h"
#include "sched/base/text.h"

enum path_kind { PATH_MISSING, PATH_FILE, PATH_OTHER };

struct hcl_host {
    const char *working_dir; /* Absolute. Relative paths start here, not at the job file. */
    const char *home_dir; /* Or NULL. */
    /* Stops once it has more than `limit` bytes. */
    int (*read)(const char *path, size_t limit, struct text *text, struct error *err);
    enum path_kind (*examine)(const char *path);
    /* The names in a folder, without . and .., and none if it cannot be read. */
    const char **(*list)(struct arena *arena, const char *path, size_t *n_names);
    void (*randomize)(unsigned char *bytes, size_t n_bytes);
};
