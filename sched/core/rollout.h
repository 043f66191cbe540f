/* sched/core/rollout.h: how a job's deployment follows its intent.
 *
 * A new version and its rollout are one commit because the rollout is implied by the intent's goal:
 * these functions give the deployment as it stands, whether or not the leader has written it yet.
 */
#pragma once

#include "sched/core/changes.h"

struct rollout {
    struct arena *arena;
    const struct job *job;
    struct deployment *deployment; /* A copy that may be altered. */
    struct changes *changes; /* For events; NULL when only looking. */
};

/* For a job with a spec. Takes up its goal, unless its dependencies hold it or an older batch run
 * must end first, and carries out the promote, fail and supersede verbs that are waiting. */
struct rollout rollout_open(struct arena *arena, const struct job *job, struct changes *changes);

void rollout_promote(struct rollout *rollout, struct group_progress *group);

/* Ends a service's or system job's rollout; `may_revert` sends it back to a stable version. */
void rollout_fail(struct rollout *rollout, const char *reason, bool may_revert);

/* Records how the rollout or run ended for its versions; `failure` is NULL for a success. The first
 * outcome stands, unless it is provisional: reached only because a count is 0. */
void rollout_record_outcome(struct rollout *rollout, const char *failure, bool is_provisional);

/* Takes a provisional outcome back. */
void rollout_reopen(struct rollout *rollout);

/* Whether the verb retry has yet to reach the allocs, whose failures must not be judged meanwhile.
 */
bool rollout_has_retry(const struct rollout *rollout);

/* The outcome of the version's latest rollout or run; NULL if there is none yet. */
const struct outcome *deployment_outcome(const struct deployment *deployment,
                                         const struct version *version);
