#include "sched/core/run_edit.h"

#include <sys/param.h>

/* The store's revision orders the runs of several mounts, and those that outlive their elders. */
int64_t run_next_serial(const struct model *model, const struct job *job)
{
    return MAX(model_age(model), job->runs ? job->runs->last_serial : 0) + 1;
}

struct run_record *run_record_new(struct changes *changes, const struct model *model,
                                  const struct job *job, const char *name)
{
    struct run_record *record = arena_alloc(changes->arena, 1, sizeof *record);
    const char *key = run_key(changes->arena, job->intent->id, name);

    *record = (struct run_record){
        .id = random_key(changes->random, changes->arena),
        .name = name,
        .serial = run_next_serial(model, job),
        .created_at_ms = changes->now_ms,
        .version = VERSION_NONE,
        .exit_code = EXIT_CODE_NONE,
    };
    changes_guard(changes, RECORD_RUN, key, 0);
    changes_put(changes, RECORD_RUN, key, record);
    return record;
}

struct run_record *run_edit(struct changes *changes, const struct run *run)
{
    struct run_record *record = arena_copy(changes->arena, run->record, 1, sizeof *record);

    changes_guard(changes, RECORD_RUN, run->key, run->revision);
    changes_put(changes, RECORD_RUN, run->key, record);
    return record;
}

struct run_record *run_edit_end(struct changes *changes, const struct run *run,
                                enum run_state state)
{
    const struct run *before = job_runs(run->job, RUNS_ENDED).last;
    struct run_record *record = run_edit(changes, run);

    record->state = state;
    record->end_serial = before ? before->record->end_serial + 1 : 1;
    record->ended_at_ms = changes->now_ms;
    if (record->payload_key)
        changes_put(changes, RECORD_TEXT, record->payload_key, NULL);
    record->payload_key = NULL;
    return record;
}
