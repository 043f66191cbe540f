/* sched/spec/fingerprint.h: all that a running alloc cannot change, as one string. */
#pragma once

#include "sched/spec/view.h"

/* Equal for two groups exactly if their job types and their settings marked REPLACES are, once
 * defaults apply and meta is merged. The order of tasks does not count. `spec` has its tasks. */
const char *group_fingerprint(struct arena *arena, struct view group,
                              const struct group_spec *spec);
