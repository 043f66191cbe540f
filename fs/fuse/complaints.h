/* fs/fuse/complaints.h: what `error` says, from memory, of logs on other nodes that were not read.
 */
#pragma once

#include "fs/fuse/session.h"

/* For the log at the place. It replaces the one before, in the job's `error` and the top one. */
void complaints_add(struct mount *mount, const struct place *place, const struct error *err);

/* Drops those about allocs that have gone, and about `node`, which may be NULL. */
void complaints_review(struct mount *mount, const char *node);

void complaints_release(struct mount *mount);
