/* fs/cli/config_file.h: the file of --config. The flag --node-name is its setting node_name. */
#pragma once

#include "fs/cli/flags.h"

/* Call it once the command line has been taken, which overrides the file: a flag replaces its
 * setting, and a repeatable one its key. Faults in the text go to options->config_faults. */
int config_file_take(struct parser *parser);
