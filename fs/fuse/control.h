/* fs/fuse/control.h: what every way of changing a control file has in common.
 *
 * Each function takes a call that is aimed at the place, and those that return false have refused
 * it and gone on to `next`. */
#pragma once

#include "fs/fuse/call.h"

/* Whether the caller may open the place for writing, or rename a file onto it. The kernel has
 * checked the modes. */
bool control_admit(struct call *call, const struct place *place, call_step *next);

/* Completes the command that writes `text`, which it copies. For a spec, false unless valid. */
bool control_prepare(struct call *call, const struct place *place, struct bytes text,
                     struct spec_result *result);

/* Submits that command. On success the name is back if it was hidden. */
void control_commit(struct call *call, const struct place *place, call_step *next);

/* The key of the file itself, also when `place` is one of its guards. */
const char *control_key(const struct place *place);
