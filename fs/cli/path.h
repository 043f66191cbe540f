/* fs/cli/path.h: paths from the command line, which need not exist yet. Resolving one blocks. */
#pragma once

#include <stdbool.h>

#include "sched/base/arena.h"

/* Absolute and without links, as far as it exists. Works on a dead mount too. */
const char *path_resolve(struct arena *arena, const char *path);

/* Of resolved paths; a directory is within itself. */
bool path_is_within(const char *path, const char *directory);
