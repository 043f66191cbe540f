/* fs/cli/store_command.h: what `jobfs backup` and `jobfs restore` share: FILE, and mount's flags.
 */
#pragma once

#include "fs/cli/options.h"

/* `options` name a state folder unless they name etcd. */
typedef int store_command_fn(struct arena *arena, const struct options *options, struct error *err);

/* Returns the exit status. */
int store_command_main(const char *command, char **arguments, store_command_fn *run);
