/* sched/spec/validate.h: the rules that relate a job's settings to each other.
 *
 * They apply when a job is written and never when it is loaded, so a release may tighten them. */
#pragma once

#include "sched/spec/source.h"

/* `job_name`, unless NULL, is the label that the job must have. */
void job_validate(struct source *source, struct view job, const char *job_name);

/* Its parts. Each takes the block of its name, with what that inherits. */
void restart_validate(struct source *source, struct view restart);
void reschedule_validate(struct source *source, struct view reschedule);
void update_validate(struct source *source, struct view update);
void kill_timeout_validate(struct source *source, struct view task, struct view update);
void migrate_validate(struct source *source, struct view migrate);

/* The constraints, affinities and spreads of a job, a group or a task. */
void placement_validate(struct source *source, struct view owner);

/* What the rows of a docker task's config cannot say. The keys of `ports` are the labels of the
 * group's ports and of the task's own. */
void docker_validate(struct source *source, struct view task, struct view group,
                     const json_t *ports);

/* No two of the blocks `name` in `owner` may have the same label. */
void labels_validate(struct source *source, struct view owner, const char *name);
