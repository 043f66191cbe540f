/* fs/fuse/ops/remove.h: taking a control file's name away, by unlink or by rename. */
#pragma once

#include "fs/fuse/call.h"

/* The call is aimed at the place. */
void control_unlink(struct call *call, const struct place *place, call_step *next);
