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
void disconnect_validate(struct source *source, struct view disconnect);
void migrate_validate(struct source *source, struct view migrate);

/* The constraints, affinities and spreads of a job, a group or a task. */
void placement_validate(struct source *source, struct view owner);

/* What the names in a group's blocks may refer to, as the keys of JSON objects. */
struct surroundings {
    struct view job;
    struct view group;
    struct view task; /* Does not exist while the group's own blocks are judged. */
    json_t *tasks;
    json_t *ports; /* The labels of the group's ports, and of the task's own. */
    json_t *numbers; /* The static ports so far. */
};

/* These take the blocks of `task`, or else those of `group`. */
void networks_validate(struct source *source,
                       const struct surroundings *around); /* Adds their ports. */
void networks_forget(const struct surroundings *around); /* Takes their labels out again. */
void services_validate(struct source *source, const struct surroundings *around);

/* The job's periodic, parameterized and depends_on, and a task's dispatch_payload. */
void runs_validate(struct source *source, struct view job);
void payload_validate(struct source *source, struct view task, struct view job);

/* What the groups come to together: their allocs, and their size once all is inherited. */
void totals_validate(struct source *source, struct view job);

void volumes_validate(struct source *source, struct view group);
/* Its artifacts, templates and volume mounts. */
void files_validate(struct source *source, struct view task, struct view group);

/* What the rows of a docker task's config cannot say. The keys of `ports` are the labels of the
 * group's ports and of the task's own. */
void docker_validate(struct source *source, struct view task, struct view group, json_t *ports);

/* A fault unless the file gives the string `name`. `kind` names the block. */
void presence_validate(struct source *source, struct view view, const char *kind, const char *name);

/* The end of a message about a word that is no key of `names`: a likely key, or else `otherwise`.
 */
const char *name_hint(struct source *source, json_t *names, const char *word,
                      const char *otherwise);
/* No two of the blocks `name` in `owner` may have the same label. */
void labels_validate(struct source *source, struct view owner, const char *name);
