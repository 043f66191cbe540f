/* fs/fuse/grace/leaving.h: secrets that were unlinked, and that tasks have not lost yet.
 *
 * An unlink may be the first step of replacing the secret, or of removing its job. So the name goes
 * at once, but the removal commits only when a second has passed with no other inside the job. If
 * `spec` is unlinked meanwhile, or was just before, it commits only if `spec` is written while it
 * is still hidden; otherwise the secret comes back with `spec`. */
#pragma once

#include "fs/fuse/call.h"

/* For the unlink of a secret. The call is aimed at the place. */
void leaving_add(const struct call *call, const struct place *place);

bool leaving_has(const struct mount *mount, const char *key);

/* The secret is being written again, so it stays. */
void leaving_cancel(struct mount *mount, const struct place *place);

/* For any removal inside the job. */
void leaving_postpone(struct mount *mount, const char *job_id);

/* `spec` was written while it was hidden. */
void leaving_spec_returned(struct mount *mount, const char *job_id);

/* The job has been removed, and keeps its secrets for `restore`. */
void leaving_forget(struct mount *mount, const char *job_id);

/* For a mount that stops: submits what is due without waiting, and drops the rest. */
void leaving_finish(struct mount *mount);
