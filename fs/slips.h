/* fs/slips.h: tells a mistyped name from a scratch file.
 *
 * `touch pause` would otherwise succeed and do nothing. */
#pragma once

#include <stdbool.h>

#include "sched/base/arena.h"

/* What people try in a kind of directory. A list of these ends with a zeroed one. */
struct slip {
    const char *words; /* With a blank between one and the next. */
    const char *hint;
};

extern const struct slip job_slips[];
extern const struct slip group_slips[];
extern const struct slip node_slips[];
extern const struct slip no_slips[];

/* Whether only a tool would choose it: `.spec.swp`, `spec~`, `#spec#`, `sedAb3xQz`. */
bool name_is_temporary(const char *name);

/* Likewise in secrets/ and meta/: `.key.swp`, `key~`, `#key#`, `key.tmp`, the backups `key.bak` and
 * `key.puppet-bak`, and vim's `4913`. */
bool name_is_never_key(const char *name);
bool name_ends_in(const char *name, const char *ending);

/* What to do instead, or NULL if `name` may be a scratch file in a directory that has the names
 * `known`. */
const char *slip_hint(struct arena *arena, const char *name, const struct slip *slips,
                      const char *const *known, size_t n_known);
