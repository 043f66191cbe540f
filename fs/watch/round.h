/* fs/watch/round.h: the commands that one listing of the watched folder calls for. Reads no clock.
 *
 * A job's note says which file fed it which bytes, and changes in the same commit as the job. Only
 * a file that differs from its note is a write; so whatever was done through the mount since then
 * stands, however often the folder is read. A job belongs to one file at a time.
 *
 * Call round_begin(), round_evaluate() on any thread, and round_next() until it has no more. */
#pragma once

#include <stdatomic.h>

#include "fs/watch/entry.h"
#include "fs/watch/reports.h"
#include "sched/core/command.h"

#define ABSENCE_MS 2000 /* So long a file must be gone to count as deleted. */

/* What one round hands to the next. */
struct round_memory {
    struct arena arena;
    struct reports reports;
    struct absence {
        const char *job;
        int64_t since_ms;
    } * absences;
    size_t n_absences;
};

struct round {
    struct arena arena;
    struct listing listing; /* For the caller to fill in, in `arena`. */
    atomic_bool is_abandoned; /* Cuts round_evaluate() short. */
    struct round_memory memory;
    int64_t again_at_ms; /* When another listing is needed, or TIME_NEVER. */

    const char *folder; /* Printable. */
    bool prunes;
    bool is_shared; /* Whether other users may use the mount. */
    int64_t listed_at_ms; /* On any clock that does not jump. */
    const struct round_memory *before;
    struct entry *entries; /* Sorted by name. */
    size_t n_entries;
    const char **note_keys; /* Of this folder's jobs, and of marks. */
    size_t n_note_keys;
    bool is_folder_marked;
    size_t n_entries_done;
    size_t n_notes_done;
    struct entry *submitted; /* The entry that the last command was to register, or NULL. */
    struct arena command_arena;
};

struct round *round_new(const char *folder, bool prunes, bool is_shared, int64_t listed_at_ms);

/* `before` may be NULL, and is borrowed until the round has no more commands. */
void round_begin(struct round *round, const struct model *model, const struct round_memory *before);

/* Evaluates the files that differ from their notes, and returns how many. */
size_t round_evaluate(struct round *round);

/* The command lasts until the next call, before which it must have been answered. */
bool round_next(struct round *round, const struct model *model, int64_t now_ms,
                struct command *command);
void round_note_failure(struct round *round, const struct error *err);

/* Releases all but `memory`. */
void round_shed(struct round *round);
void round_free(struct round *round); /* Takes NULL too. */
