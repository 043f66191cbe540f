/* fs/cli/help.h: what --help prints. */
#pragma once

/* Of that command; of the whole program for any other word, or NULL. */
void help_print(const char *command);
