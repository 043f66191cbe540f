/* sched/node/common/path.h: paths as text. Nothing here looks at a file. */
#pragma once

#include "sched/base/arena.h"

/* What follows `folder` in `path`: "" or "/...". NULL unless the path is that folder or in it. */
const char *path_within(const char *path, const char *folder);

/* Without empty parts and "."; NULL if it has a "..". */
const char *path_clean(struct arena *arena, const char *path);

const char *path_last(const char *path);
