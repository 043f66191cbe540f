/* fs/fuse/ops/create.h: the checks on a new name, which a rename needs too.
 *
 * Each takes a call that is aimed at the place. One that returns false or NULL has ended it. */
#pragma once

#include "fs/fuse/call.h"

/* Whether anything can have the name, and it is no slip. */
bool name_admit(struct call *call, const struct place *place);

/* An empty scratch file or folder of the caller's. */
struct scratch *scratch_make(struct call *call, const struct place *place, bool is_directory,
                             mode_t mode);
