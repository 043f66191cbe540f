/* sched/spec/reading.h: a file as a whole: which format it has, what is wrong with its syntax, and
 * the lines and columns of its faults. Serves jobs, and files that are no jobs. */
#pragma once

#include "sched/spec/hcl/faults.h"
#include "sched/spec/hcl/syntax.h"
#include "sched/spec/spec.h"

#define JOB_FILE_HINT "a job file holds one job \"NAME\" { ... }"

/* Where the first byte is that is neither a blank nor part of a byte order mark, from `at` on. */
size_t text_skip_blanks(struct bytes text, size_t at);

/* `from` is an offset up to which the text is known to be blank. */
bool text_is_json(struct bytes text, size_t from);

/* Whether the unfinished item at the top level could still turn out to be one of a job file. */
bool begun_is_hopeful(struct bytes text, const struct hcl_progress *progress);

/* Why the parsed text is not whole HCL, at file->fault_at; NULL if it is. */
const char *syntax_fault(struct bytes text, const struct hcl_file *file);

/* Adds the faults of a job file's syntax. True if no more text could mend them. */
bool syntax_judge(struct faults *faults, struct bytes text, const struct hcl_file *file,
                  bool has_job);

/* Whether more text could take it back. */
bool fault_is_mendable(const struct fault *fault);

/* Gives each of the faults, of which there is at least one, its line and column. */
struct spec_result result_of_faults(struct arena *arena, struct bytes text,
                                    const struct faults *faults, enum spec_verdict verdict);
