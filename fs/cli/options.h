/* fs/cli/options.h: the arguments of `jobfs mount`, whose flags `backup` and `restore` take too. */
#pragma once

#include "sched/base/suggest.h"
#include "sched/engine/engine.h"

struct options {
    const char *directory;
    const char *file; /* Instead, for backup and restore. It may be "-". */
    const char *config; /* Or NULL. */
    const char *config_faults; /* Lines of FILE:LINE:COL, if they are why parsing has failed. */
    const char *group; /* Or NULL. */
    const char *watched; /* Or NULL. */
    const char *listen; /* "ADDRESS:PORT", or NULL. */
    bool allows_plain_http;
    bool prunes;
    bool stops_on_exit;
    struct engine_config engine; /* Without a shim; `state_dir` is NULL unless it was given. */
};

/* Flags may come before or after DIR, as `--flag VALUE` or `--flag=VALUE`. `arguments` end in NULL.
 * The result points into them and into `arena`. */
int options_parse(struct arena *arena, char *const *arguments, struct options *options,
                  struct error *err);
int options_parse_with_file(struct arena *arena, const char *command, char *const *arguments,
                            struct options *options, struct error *err);

/* Fills in the state folder, unless it was given. */
int options_default_state_dir(struct arena *arena, struct options *options, struct error *err);

/* "unknown WHAT `word`; did you mean `best`?" */
const char *describe_unknown(struct arena *arena, const char *what,
                             const struct suggestion *suggestion);
