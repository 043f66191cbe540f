/* fs/fuse/ops/verbs.h: the lines that are written to a ctl file.
 *
 * A buffered writer cuts its text anywhere, and half of a verb may be another verb. So a line is
 * carried out only once it has ended: with a newline, or when its writer closes the file. Until
 * then it waits in the handle's buffer. Both functions take a call whose turn it is on its handle,
 * and go on to `done`. */
#pragma once

#include "fs/fuse/call.h"

/* Takes in `call->data`, and carries out line after line, up to the first that is refused. */
void verbs_write(struct call *call, call_step *done);

/* Carries out the line that has no newline. */
void verbs_finish(struct call *call, call_step *done);
