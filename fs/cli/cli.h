/* fs/cli/cli.h: the commands of the `jobfs` program. Each returns its exit status. */
#pragma once

#include "fs/cli/options.h"

#define EXIT_USAGE 2

/* `arguments` are those after the command's name, and end in NULL. */
int mount_main(char **arguments);
int validate_main(char **arguments);
int inspect_main(char **arguments);
int run_main(char **arguments);
int backup_main(char **arguments);
int restore_main(char **arguments);

/* Prints "jobfs: MESSAGE" on standard error and returns `status`. */
int complain(int status, const char *message);
/* Says why parsing `options` has failed, and returns EXIT_USAGE. */
int complain_of_options(const struct options *options, const struct error *err);
