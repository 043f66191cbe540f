/* sched/node/machine/task_machine.h: one task, from attempt to attempt. No I/O, and no clock of its
 * own.
 *
 * Two things move it: the status of an attempt, and what its alloc wants. Out come its report, the
 * wish for its shim, and whether an attempt is due. Telling it the same thing twice changes
 * nothing, so recovery is a replay of the attempts since the last report. */
#pragma once

#include "sched/base/random.h"
#include "sched/node/common/protocol.h"
#include "sched/node/machine/chronicle.h"

struct task_machine {
    struct task_report report; /* Owns its strings. */
    bool is_batch;
    enum hook hook;
    bool is_sidecar;
    bool is_leader;
    struct restart_policy restart;
    int64_t shutdown_delay_ms;

    bool is_starting; /* A newer attempt than the report's has a shim, but no command yet. */
    bool is_held_up; /* It has started, and its shim says what it waits for. */
    bool is_container;
    char ip[IP_BYTES]; /* As in its attempt's status. */
    bool is_proven; /* The running attempt has lasted for min_healthy_time. */
    bool is_waiting_to_stop; /* Others go first, so no exit is its fault any more. */
    enum sentence {
        SENTENCE_NONE,
        SENTENCE_RESTART,
        SENTENCE_FAIL
    } sentence; /* Of this attempt. */
    char *occupation; /* What holds its next start up, as report.activity will say; or NULL. */
    char *shortage; /* Likewise, while its starts find no space; */
    int64_t short_since_ms; /* since when, or 0; */
    int64_t retry_at_ms; /* and when it tries again. */
    int64_t frozen_at_ms; /* Which freeze its shim has confirmed. */
    int64_t order_done; /* The latest order that was carried out, */
    int64_t order_noted; /* and the latest of those that the events have told of. */

    struct wish wish;
    bool is_due; /* Start the next attempt now. */
    bool has_news; /* Of a kind that neither its state nor the events show. The alloc clears it. */
};

/* What a task has of its alloc. */
struct task_context {
    struct chronicle *events;
    struct random *random;
    int64_t now_ms;
    bool may_move;
};

struct task_goal {
    enum desire desire; /* DESIRE_STOP also for an alloc that is failing. */
    bool defers_stop; /* Other tasks are to stop first. */
    const char *obstacle; /* Why it may not start yet, for people; or NULL. */
    int64_t frozen_at_ms; /* When that became DESIRE_FREEZE. */
    int64_t group_delay_ms; /* The group's shutdown_delay; negative to skip the task's too. */
    bool delays_restarts; /* It has services, whose clients need the delay to move away. */
    const char *address; /* The node's, if the group has ports; else NULL. */
    const struct order *orders;
    size_t n_orders;
};

/* Copies `seen`, which reflects the orders up to `edition`. */
void task_machine_init(struct task_machine *task, const struct task_report *seen, int64_t edition);
void task_machine_release(struct task_machine *task);
void task_machine_configure(struct task_machine *task, const struct task_spec *spec, bool is_batch);

void task_machine_observe(struct task_machine *task, int attempt,
                          const struct attempt_status *status, const struct task_context *context);

/* Returns when to step again, or TIME_NEVER. */
int64_t task_machine_step(struct task_machine *task, const struct task_goal *goal,
                          const struct task_context *context);

/* Moves its timers on by the time that they have stood still. */
void task_machine_thaw(struct task_machine *task, int64_t frozen_at_ms, int64_t now_ms);

/* Has the running attempt stopped as a failure, after which the restart policy applies, unless
 * `is_final`. */
void task_machine_condemn(struct task_machine *task, bool is_final);

/* Copies the text, or NULL. The next attempt's start clears it. */
void task_machine_occupy(struct task_machine *task, const char *occupation);

/* Whether an exit with 0 completes it, as for a batch task and a hook that is no sidecar. */
bool task_runs_to_an_end(const struct task_machine *task);

/* Whether its running attempt has been told to stop. */
bool task_is_leaving(const struct task_machine *task);

bool task_has_shim(const struct task_machine *task);

/* Whether any of its processes may be executing. */
bool task_executes(const struct task_machine *task);

/* The newest edition, up to `edition`, of which it has carried out every order. */
int64_t task_edition_done(const struct task_machine *task, int64_t edition);

/* These two tell how it last ended, a last stop aside. To quit is to exit with 0 when it should go
 * on running. */
bool task_has_quit(const struct task_report *report);
bool task_ran_out_of_memory(const struct task_report *report);

/* "task app exited with code 1; no restart is left ...", for a task that has failed. */
const char *task_failure(struct arena *arena, const struct task_machine *task);
