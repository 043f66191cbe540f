/* fs/fuse/draft.h: has a job's `draft` evaluated beside the loop, before `plan` is rendered.
 *
 * That happens when `plan` is first needed after a change, and the result stays with the draft. */
#pragma once

#include "fs/fuse/call.h"

/* NULL unless the place is a `plan` whose draft has not been evaluated. Then that begins, and the
 * call goes on to `next`, which must end it. It does so even if the draft has changed again. */
struct call *draft_evaluate(struct mount *mount, fuse_req_t req, const struct place *place,
                            call_step *next);

/* Likewise for those who compare texts, and have no request. If it is, the place's stamp will
 * change once the text is there. */
bool draft_is_awaited(struct mount *mount, const struct place *place);
