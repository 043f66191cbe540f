/* Decides how a batch run stands. Like judge.c, it alters only the deployment. */
#include "sched/core/plan/planner.h"

/* The first slot that has failed for good, provided that the run will start nothing more. */
static const struct alloc *run_find_failure(const struct roster *roster)
{
    const struct alloc *failed = NULL;
    bool is_halted = false;
    bool has_gradual_work = false;

    EACH_CREW (roster, crew) {
        bool is_gradual = crew->spec->update.max_parallel > 0;

        EACH_SLOT (crew, slot) {
            enum slot_condition condition = slot_condition(roster, crew, slot);

            if (!slot->is_wanted || condition == SLOT_COMPLETE)
                continue;
            if (condition == SLOT_FAILED) {
                failed = failed ? failed : slot->last;
                is_halted |= is_gradual;
            } else if (slot->current || !is_gradual) {
                return NULL;
            } else {
                has_gradual_work = true;
            }
        }
    }
    return has_gradual_work && !is_halted ? NULL : failed;
}

static bool run_was_cut_short(const struct roster *roster)
{
    EACH_CREW (roster, crew)
        EACH_SLOT (crew, slot)
            if (slot->last && slot->last->seen->state != ALLOC_COMPLETE)
                return true;
    return false;
}

static void run_end(struct planner *planner, const struct alloc *failed)
{
    struct deployment *deployment = planner->rollout.deployment;
    enum deployment_state state = failed ? DEPLOYMENT_FAILED : DEPLOYMENT_SUCCEEDED;

    if (failed)
        deployment->failure =
            arena_printf(planner->arena, "version %d failed at %s: %s", deployment->version,
                         alloc_slot_name(planner->arena, failed),
                         failed->seen->failure ? failed->seen->failure : "a task failed");
    rollout_record_outcome(&planner->rollout, deployment->failure, false);
    if (deployment->state != state && failed)
        changes_event(planner->changes, planner->job, "%s", deployment->failure);
    else if (deployment->state != state)
        changes_event(planner->changes, planner->job, "the run of version %d is complete",
                      deployment->version);
    deployment->state = state;
}

void plan_judge_batch(struct planner *planner)
{
    struct deployment *deployment = planner->rollout.deployment;
    struct tally tally = roster_tally(&planner->roster);
    const struct alloc *failed = run_find_failure(&planner->roster);

    if (deployment->failed_by_hand || rollout_has_retry(&planner->rollout))
        return;
    deployment->failure = NULL;
    if (tally.stopping > 0 || roster_lacks_nodes(&planner->roster) ||
        (tally.complete < tally.wanted && !failed)) {
        deployment->state = DEPLOYMENT_RUNNING;
        rollout_reopen(&planner->rollout);
    } else if (tally.wanted > 0) {
        run_end(planner, failed);
    } else {
        deployment->state = DEPLOYMENT_SUCCEEDED;
        rollout_record_outcome(&planner->rollout,
                               run_was_cut_short(&planner->roster)
                                   ? "the job was scaled to 0 before its run ended"
                                   : NULL,
                               true);
    }
}
