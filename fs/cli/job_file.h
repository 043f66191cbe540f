/* fs/cli/job_file.h: the job file and the variables that a command is given. */
#pragma once

#include "sched/spec/spec.h"

/* A flag that one command has beside those for variables. A list ends with a zeroed one. */
struct job_flag {
    const char *name; /* With its dashes. */
    const char **value; /* A switch gets "". */
    bool is_switch;
};

struct job_file {
    const char *path;
    const char *name; /* For messages. */
    struct bytes text;
    struct spec_inputs inputs;
};

/* Takes FILE, --var, --var-file and `flags` from `arguments`, and NOMAD_VAR_* from the environment.
 * Returns an exit status, and has complained unless that is 0. */
int job_file_open(struct arena *arena, const char *command, char **arguments,
                  const struct job_flag *flags, struct job_file *file);

/* Whether the result is valid. If not, it prints the faults. */
bool job_file_check(const struct job_file *file, const struct spec_result *result);

/* Prints the warnings about a valid job. Returns the exit status for that. */
int job_file_warn(const char *name, const struct spec_result *result);

typedef struct spec_result job_reader(struct arena *arena, struct bytes text,
                                      const struct spec_inputs *inputs);

/* All of a command without flags of its own: hands the valid job to `use`. Returns the exit status.
 */
int job_file_main(const char *command, char **arguments, job_reader *read,
                  int (*use)(const char *name, const struct spec_result *result));
