/* fs/fuse/ops/control.h: what every way of changing a control file has in common.
 *
 * Each function takes a call that is aimed at the place, and those that return false have refused
 * it and gone on to `next`. */
#pragma once

#include "fs/fuse/call.h"

/* Whether the caller may open the place for writing, or rename a file onto it. The kernel has
 * checked the modes. */
bool control_admit(struct call *call, const struct place *place, call_step *next);

/* Whether only root and the job's owner may change it, whatever the modes. */
bool control_is_owners(const struct control *control);

/* Whether the place is a secret, or on its way to or from one, that this caller must not read. */
bool control_keeps_secret(fuse_req_t req, const struct place *place);

/* Completes the command that writes `text`, which it copies. A spec needs call_parse() next. */
void control_prepare(struct call *call, const struct place *place, struct bytes text);

/* Submits that command. On success the name is back if it was hidden. */
void control_commit(struct call *call, const struct place *place, call_step *next);
