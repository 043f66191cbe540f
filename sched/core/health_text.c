#include "sched/core/health_text.h"

#include <inttypes.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/core/dependency.h"

#define REASON_MAX_BYTES 200

struct writer {
    struct arena *arena;
    const struct survey *survey;
    const struct roster *roster;
    const struct intent *intent;
    struct health *health;
    struct remarks *remarks;
    int64_t deadline_at_ms; /* The nearest. */
};

/* ---- Counts ---- */

static void count_append(struct text *line, int count, const char *what)
{
    if (count > 0)
        text_printf(line, ", %d %s", count, what);
}

static const char *tally_line(const struct writer *writer, const struct tally *tally)
{
    SCOPED_TEXT line = {0};
    bool is_batch = writer->roster->is_batch;
    int n_to_come = tally->wanted - tally->healthy - tally->starting - tally->running -
                    tally->complete - tally->unhealthy - tally->failed - tally->outdated -
                    tally->blocked;

    if (writer->intent->paused.exists && !is_batch)
        return arena_printf(writer->arena, "%d alloc%s to run when resumed", tally->wanted,
                            plural(tally->wanted));
    if (tally->wanted == 0 && tally->blocked > 0)
        return "no node suits it";
    if (tally->canaries_wanted > 0)
        text_printf(&line, "%d of %d canaries healthy", tally->canaries_healthy,
                    tally->canaries_wanted);
    else if (is_batch)
        text_printf(&line, "%d of %d complete", tally->complete, tally->wanted);
    else
        text_printf(&line, "%d of %d healthy", tally->healthy, tally->wanted);
    count_append(&line, tally->running, writer->intent->paused.exists ? "begun" : "running");
    count_append(&line, tally->starting, "starting");
    count_append(&line, tally->unhealthy, is_batch ? "in trouble" : "unhealthy");
    count_append(&line, tally->failed, "failed");
    count_append(&line, tally->blocked, "blocked");
    count_append(&line, tally->outdated_healthy, "healthy on another version");
    count_append(&line, tally->outdated - tally->outdated_healthy,
                 "not healthy on another version");
    count_append(&line, n_to_come, "not started");
    count_append(&line, tally->stopping, "stopping");
    return arena_strdup(writer->arena, line.data);
}

static void groups_describe(struct writer *writer)
{
    const struct roster *roster = writer->roster;
    int64_t now_ms = writer->survey->now_ms;
    struct group_health *groups = arena_alloc(writer->arena, roster->n_crews, sizeof *groups);

    EACH_CREW (roster, crew) {
        struct group_health *group = &groups[crew - roster->crews];

        group->name = crew->spec->name;
        group->tally = crew_tally(roster, crew);
        group->line = tally_line(writer, &group->tally);
        group->blocked_reason = crew->progress->blocked_reason;
        if (group->blocked_reason)
            remark_note(writer->remarks, "group %s cannot be placed: %s", group->name,
                        group->blocked_reason);
        /* The last canary's report ends it, though only the leader's next plan records that. */
        if (!crew->progress->deadline_at_ms || writer->intent->paused.exists ||
            roster->deployment->state != DEPLOYMENT_RUNNING ||
            tally_has_proven_canaries(&group->tally))
            continue;
        group->deadline_at_ms =
            crew->progress->deadline_at_ms + now_ms - intent_clock_ms(writer->intent, now_ms);
        if (!writer->deadline_at_ms || group->deadline_at_ms < writer->deadline_at_ms)
            writer->deadline_at_ms = group->deadline_at_ms;
    }
    writer->health->groups = groups;
    writer->health->n_groups = roster->n_crews;
}

/* ---- Why, and what to do ---- */

static const char *pause_effect(const struct writer *writer)
{
    static const char *const effects[] = {
        [PAUSE_STOP] = "its allocs are stopped",
        [PAUSE_FREEZE] = "its processes are frozen where they were",
        [PAUSE_FINISH] = "what runs may finish, and nothing new starts",
    };
    const struct survey *survey = writer->survey;
    const struct job_spec *spec = writer->roster->spec;

    if (!spec)
        return "a spec will not start";
    if (spec->on_pause != PAUSE_FINISH && survey->n_executing > 0)
        return spec->on_pause == PAUSE_STOP ? "its allocs are being stopped"
                                            : "its processes are being frozen";
    if (spec->on_pause == PAUSE_FREEZE && survey->n_held == 0 && !writer->health->launches)
        return "it has no processes, and none starts";
    return effects[spec->on_pause];
}

static void pause_describe(struct writer *writer)
{
    const struct intent *intent = writer->intent;
    struct bytes reason = bytes_trim(intent->paused.text);
    int n_executing = writer->survey->n_executing;

    remark_note(writer->remarks, "paused since %s: %s",
                instant_format(writer->arena, intent->paused_at_ms), pause_effect(writer));
    if (reason.length > 0)
        remark_note(writer->remarks, "reason: %s",
                    printable(writer->arena, reason, REASON_MAX_BYTES));
    if (n_executing > 0) {
        remark_note(writer->remarks, "%d alloc%s may still be executing", n_executing,
                    plural(n_executing));
        remark_hint(writer->remarks, "cat deployment/wait.paused", "returns once nothing executes");
    }
    remark_hint(writer->remarks, "rm paused", "resume");
}

static void waiting_describe(struct writer *writer)
{
    const struct deployment *deployment = writer->roster->deployment;
    int aimed = writer->intent->goal.version;

    if (job_is_gated(writer->roster->job)) {
        remark_note(writer->remarks, "version %d waits for %s", aimed,
                    deployment->awaited ? deployment->awaited : "its dependencies to be looked at");
        remark_hint(writer->remarks, "cat ../../summary", "how the other jobs are doing");
    } else if (deployment->goal != writer->intent->goal.number) {
        remark_note(writer->remarks, "version %d starts when the run of version %d has ended",
                    aimed, deployment->version);
        remark_hint(writer->remarks, "echo supersede > ctl", "stop the older run instead");
    } else if (writer->survey->predecessor) {
        remark_note(writer->remarks,
                    "version %d starts when the allocs of the removed job %s have stopped", aimed,
                    writer->intent->name);
    } else {
        remark_note(writer->remarks, "version %d starts when the superseded run has stopped",
                    aimed);
    }
}

static void way_back_describe(struct writer *writer)
{
    const struct deployment *deployment = writer->roster->deployment;
    int stable = deployment->stable_version;

    if (stable != VERSION_NONE && stable != deployment->version)
        remark_hint(writer->remarks, arena_printf(writer->arena, "echo revert %d > ctl", stable),
                    "go back to the last version that was healthy");
}

/* For a rollout that is in trouble, and would otherwise wait for its deadline. */
static void ways_out_describe(struct writer *writer)
{
    const struct deployment *deployment = writer->roster->deployment;

    if (writer->roster->is_batch || deployment->state != DEPLOYMENT_RUNNING ||
        deployment->is_revert)
        return;
    remark_hint(writer->remarks, "echo fail > ctl", "give this version up now");
    way_back_describe(writer);
}

static void failure_describe(struct writer *writer)
{
    if (writer->roster->job->run)
        return;
    if (writer->roster->is_batch) {
        remark_hint(writer->remarks, "echo retry > ctl", "go on from the slots that failed");
        return;
    }
    remark_hint(writer->remarks, "echo retry > ctl", "roll this version out again");
    way_back_describe(writer);
}

static void revert_describe(struct writer *writer)
{
    int newest = intent_newest(writer->intent)->number;

    remark_note(writer->remarks, "spec holds version %d, but the job was reverted to %d%s", newest,
                writer->roster->deployment->version,
                writer->intent->goal.is_revert ? " by hand" : "");
    remark_hint(writer->remarks, "cp FILE spec", "roll out a new version");
    remark_hint(writer->remarks,
                writer->intent->goal.is_revert
                    ? arena_printf(writer->arena, "echo revert %d > ctl", newest)
                    : "echo retry > ctl",
                arena_printf(writer->arena, "try version %d again", newest));
}

static void stagger_describe(struct writer *writer, const struct crew *crew)
{
    int64_t next_at_ms = TIME_NEVER;
    bool has_more = false;

    EACH_SLOT (crew, slot) {
        int64_t free_at_ms = slot_lane_free_at_ms(writer->roster, crew, slot);

        has_more |= slot->is_wanted && slot_condition(writer->roster, crew, slot) == SLOT_EMPTY;
        if (free_at_ms > writer->survey->now_ms && free_at_ms < next_at_ms)
            next_at_ms = free_at_ms;
    }
    if (has_more && next_at_ms != TIME_NEVER)
        remark_note(writer->remarks, "group %s starts its next slot in %s, after its stagger",
                    crew->spec->name,
                    time_until(writer->arena, writer->survey->now_ms, next_at_ms));
}

static void blocked_describe(struct writer *writer)
{
    bool lacks_room = false;
    bool lacks_port = false;

    EACH_CREW (writer->roster, crew) {
        const char *reason = crew->progress->blocked_reason;

        lacks_port |= reason && strstr(reason, TAKEN_PORT_PHRASE);
        if (reason && strstr(reason, "too little")) {
            lacks_room = true;
            remark_note(writer->remarks, "an alloc of %s needs %" PRId64 " MHz and %" PRId64 " MB",
                        crew->spec->name, crew->spec->resources.cpu_mhz,
                        crew->spec->resources.memory_mb);
        }
    }
    if (lacks_port && writer->health->total.canaries_wanted > 0 && !writer->roster->is_per_node)
        remark_note(
            writer->remarks,
            "a canary runs beside the old allocs, so it needs a dynamic port or a further node");
    remark_hint(writer->remarks, "cat ../../nodes/*/status", "each node's state, room and allocs");
    if (!lacks_room && !lacks_port)
        remark_hint(writer->remarks, "cat ../../nodes/*/attributes",
                    "what constraints are checked against");
}

static void progress_describe(struct writer *writer)
{
    const struct survey *survey = writer->survey;
    const struct tally *total = &writer->health->total;

    if (intent_is_held(writer->intent, survey->now_ms))
        remark_note(writer->remarks, "its starts are held for a moment after a resume or a copy");
    if (survey->n_reserved > 0)
        remark_note(
            writer->remarks,
            "%d alloc%s will start when the processes that hold the slot or the room have gone",
            survey->n_reserved, plural(survey->n_reserved));
    if (survey->n_awaiting_restart > 0)
        remark_note(writer->remarks, "a rolling restart has %d alloc%s to go",
                    survey->n_awaiting_restart, plural(survey->n_awaiting_restart));
    EACH_CREW (writer->roster, crew)
        if (writer->roster->is_batch && total->failed == 0)
            stagger_describe(writer, crew);
    if (writer->roster->is_batch && total->failed > 0)
        remark_note(writer->remarks, "the run fails once its other allocs have ended");
}

static void drain_describe(struct writer *writer)
{
    int n_left = 0;

    for (const struct alloc *alloc = writer->roster->job->allocs; alloc; alloc = alloc->job_next)
        n_left += alloc_is_live(alloc) && node_state(alloc->node) == NODE_DRAINING;
    if (n_left > 0 && writer->roster->spec->type == JOB_SERVICE)
        remark_note(writer->remarks,
                    "%d alloc%s on a draining node will move as others get healthy, by migrate, or "
                    "stop at the drain's deadline",
                    n_left, plural(n_left));
}

static void refresh_describe(struct writer *writer)
{
    const struct survey *survey = writer->survey;

    if (survey->n_behind_secrets > 0)
        remark_note(writer->remarks, "the changed secrets are on their way to %d alloc%s",
                    survey->n_behind_secrets, plural(survey->n_behind_secrets));
    if (survey->n_stale > 0)
        remark_note(writer->remarks, "%d alloc%s will restart for %s%s", survey->n_stale,
                    plural(survey->n_stale),
                    survey->has_old_address ? "a new address" : "changed templates or secrets",
                    survey->n_down_for_refresh > 0 ? ", as those before are healthy again" : "");
}

static void word_describe(struct writer *writer)
{
    switch (writer->health->word) {
    case HEALTH_EMPTY:
    case HEALTH_HEALTHY:
    case HEALTH_COMPLETE:
    case HEALTH_PAUSING:
    case HEALTH_PAUSED:
    case HEALTH_UNKNOWN:
        break;
    case HEALTH_PROGRESSING:
        progress_describe(writer);
        if (writer->health->total.unhealthy > 0)
            ways_out_describe(writer);
        break;
    case HEALTH_WAITING:
        waiting_describe(writer);
        break;
    case HEALTH_BLOCKED:
        blocked_describe(writer);
        ways_out_describe(writer);
        break;
    case HEALTH_AWAITING_PROMOTION:
        remark_hint(writer->remarks, "echo promote > ctl", "roll the version out");
        remark_hint(writer->remarks, "echo fail > ctl", "give it up");
        break;
    case HEALTH_DEGRADED:
        if (roster_has_back_off(writer->roster))
            remark_hint(writer->remarks, "echo retry > ctl", "try again now");
        break;
    case HEALTH_FAILED:
        failure_describe(writer);
        break;
    case HEALTH_REVERTED:
        revert_describe(writer);
        break;
    }
}

static const char *headline(const struct writer *writer)
{
    const struct health *health = writer->health;
    const char *line = arena_printf(writer->arena, "version %d: %s", health->version,
                                    tally_line(writer, &health->total));

    if (!writer->deadline_at_ms)
        return line;
    return arena_printf(writer->arena, "%s; deadline in %s", line,
                        time_until(writer->arena, writer->survey->now_ms, writer->deadline_at_ms));
}

const char *outage_line(struct arena *arena, const struct outage *outage)
{
    if (outage->lag == LAG_CLUSTER)
        return arena_printf(arena,
                            "the present state is unknown: %s; tasks go on, writes fail, and this "
                            "is the last known state",
                            outage->cause);
    return arena_printf(arena, "%s; writes fail and no alloc is placed%s", outage->cause,
                        outage->lag == LAG_TASKS
                            ? "; this is the last recorded state, and tasks have changed since"
                            : "");
}

void health_explain(struct health *health, const struct survey *survey, struct remarks *remarks)
{
    const struct job *job = survey->roster.job;
    struct writer writer = {survey->roster.arena, survey,           &survey->roster,
                            job->intent,          .health = health, .remarks = remarks};

    if (!job_spec(job)) {
        health->headline = "the job has no spec yet";
        remark_hint(remarks, "cp FILE spec", "register a job file");
    } else if (!health->launches) {
        if (survey->roster.deployment->failure)
            remark_note(remarks, "%s", survey->roster.deployment->failure);
        groups_describe(&writer);
        health_find_problems(health, survey, remarks);
        drain_describe(&writer);
        refresh_describe(&writer);
        word_describe(&writer);
        health->headline = headline(&writer);
    }
    if (job->intent->paused.exists)
        pause_describe(&writer);
    if (job->refusal) {
        remark_note(remarks, "a write to %s by %s was refused at %s, and changed nothing",
                    job->refusal->file, job->refusal->author,
                    instant_format(writer.arena, job->refusal->at_ms));
        remark_hint(remarks, "cat error", "why it was refused");
    }
}
