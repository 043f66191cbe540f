/* fs/fuse/grace/hold.h: keeps `rm -r` from starting a paused job when it comes to `paused`.
 *
 * A resume commits at once, with its starts held until the removals inside the job have ended. If
 * `spec` is unlinked meanwhile, or was just before, the job is paused again or stays so, and the
 * resume is shelved: it takes effect only if `spec` is written while it is still hidden.
 *
 * Each call is aimed at the place, which is inside a job's directory. */
#pragma once

#include "fs/fuse/call.h"

#define HOLD_QUIET_MS 250

/* A timer this late means that the loop was busy, and may have kept a removal waiting. */
#define TIMER_LATE_MS 50

/* For the unlink of `paused`. */
void hold_resume(struct call *call, const struct place *place, call_step *next);

/* For the unlink of `spec`, which it hides. */
void hold_hide_spec(struct call *call, const struct place *place, call_step *next);

/* For any removal inside the job. */
void hold_note_removal(struct mount *mount, const struct place *place);

/* `spec` was committed while it was hidden. */
void hold_spec_returned(struct call *call, call_step *next);

bool hold_spec_is_hidden(const struct mount *mount, const struct place *place);

/* The job is being paused or removed on purpose, so no resume of it is pending any more. */
void hold_forget(struct mount *mount, const char *job_id);
void holds_release(struct mount *mount);
