/* sched/node/machine/check_machine.h: one health check, from result to result. No I/O, and no
 * clock. */
#pragma once

#include "sched/base/text.h"
#include "sched/spec/job.h"

#define CHECK_NOTE_BYTES 96
#define CHECK_OUTPUT_BYTES 256
#define CHECK_UNHEARD_NOTE "nothing listens on its port"

struct check_result {
    enum check_state state; /* Never pending. */
    const char *note; /* Why it did not pass. Quotes no output. */
    bool is_unheard; /* Nothing listens on the port. */
    const char *output; /* Of a script; else NULL. */
};

struct check_machine {
    struct check_spec spec; /* With every `${...}` replaced, but in a script. */
    const char *address;
    int port;

    enum check_state state;
    char note[CHECK_NOTE_BYTES];
    char output[CHECK_OUTPUT_BYTES]; /* Its last line, as of the latest change of `note`. */
    int64_t next_at_ms; /* When to run it; TIME_NEVER while it runs, or its service is down. */
    int64_t good_since_ms; /* For a rollout; TIME_NEVER while it would hold one back. */
    bool is_active; /* Its service is up. A result that comes otherwise is of no use. */

    int64_t grace_until_ms;
    int64_t failing_since_ms; /* TIME_NEVER while it does not count towards check_restart. */
    int64_t eager_ms; /* The pause after a task that does not listen yet; 0 once it has. */
    int n_successes, n_failures; /* In a row. */
};

/* Its service has come up, at `up_at_ms`: it starts over from its initial state. */
void check_machine_begin(struct check_machine *check, int64_t up_at_ms, int64_t now_ms);
void check_machine_end(struct check_machine *check);

/* Goes on from a state that an earlier machine reached. */
void check_machine_resume(struct check_machine *check, enum check_state state, const char *note,
                          int64_t good_since_ms);

/* Returns whether check_restart now asks for a restart. */
bool check_machine_take(struct check_machine *check, const struct check_result *result,
                        int64_t now_ms);

/* What a check that is no script asks for, at "HOST:PORT". */
const char *check_url(struct arena *arena, const struct check_spec *spec, const char *endpoint);
