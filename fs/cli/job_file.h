/* fs/cli/job_file.h: the job file and the variables that an offline command is given. */
#pragma once

#include "sched/spec/spec.h"

typedef struct spec_result job_reader(struct arena *arena, struct bytes text,
                                      const struct spec_inputs *inputs);

/* Takes FILE, --var and --var-file from `arguments`, and NOMAD_VAR_* from the environment. Prints
 * the help or the faults, or else hands the valid job to `use`. Returns the exit status. */
int job_file_main(const char *command, char **arguments, job_reader *read,
                  int (*use)(const char *name, const struct spec_result *result));
