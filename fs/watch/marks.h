/* fs/watch/marks.h: what the watched folder has the store remember, other than a job's note. Pure.
 *
 * A mark is a watch_note whose key has a colon, which no job's name has. There are two kinds:
 *
 *   JOB:UID:DIGEST   A valid text was refused. It is tried again, but as a write of that moment:
 *                    `job_id` has what the job's spec was then, as ID@REVISION.
 *   :folder          The `identity` of the directory in which files were last seen.
 *
 * Each function that takes a command returns whether it has filled it in. */
#pragma once

#include "fs/watch/entry.h"
#include "sched/core/command.h"

bool key_is_mark(const char *key);

/* For an entry that has been refused. */
bool mark_refusal(struct arena *arena, const struct model *model, const struct entry *entry,
                  struct command *command);

/* Whether it was refused before, and its job has been written or removed since. */
bool entry_is_overtaken(const struct model *model, const struct entry *entry);

/* Drops a refusal's mark, unless one of the entries has those bytes and is not usable. */
bool mark_expire(const struct model *model, const char *key, const struct entry *entries,
                 size_t n_entries, struct command *command);

bool mark_folder(struct arena *arena, const struct model *model, const char *folder,
                 const struct listing *listing, struct command *command);

/* Whether it is empty, and not the directory that had the files: as when that is not mounted. */
bool folder_is_stand_in(const struct model *model, const char *folder,
                        const struct listing *listing);
