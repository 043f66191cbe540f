#include "sched/core/health_text.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "sched/base/times.h"
#include "sched/core/dependency.h"
#include "sched/core/hindrance.h"

#define REASON_MAX_BYTES 200

struct lines {
    const char **items;
    size_t count;
};

struct finding {
    struct problem problem;
    const struct crew *crew; /* With `slot`, NULL for an alloc that is history. */
    const struct slot *slot;
    int64_t at_ms;
    bool is_trouble; /* It goes before the allocs that are only slow to start. */
};

struct writer {
    struct arena *arena;
    const struct survey *survey;
    const struct roster *roster;
    const struct intent *intent;
    struct health *health;
    struct lines notes;
    struct lines hints;
    struct finding *findings;
    size_t n_findings;
    int64_t deadline_at_ms; /* The nearest. */
};

__attribute__((format(printf, 3, 4))) static void
lines_add(struct writer *writer, struct lines *lines, const char *format, ...)
{
    va_list arguments;

    va_start(arguments, format);
    *ARENA_PUSH(writer->arena, lines->items, lines->count) =
        arena_vprintf(writer->arena, format, arguments);
    va_end(arguments);
}

const char *hint_format(struct arena *arena, const char *command, const char *purpose)
{
    return arena_printf(arena, "%-32s # %s", command, purpose);
}

static void hint(struct writer *writer, const char *command, const char *purpose)
{
    lines_add(writer, &writer->hints, "%s", hint_format(writer->arena, command, purpose));
}

/* Whole seconds, so that the text changes no more often than once a second. */
static const char *time_until(const struct writer *writer, int64_t at_ms)
{
    int64_t left_ms = at_ms - writer->survey->now_ms;

    return duration_format(writer->arena, (left_ms + SECOND_MS - 1) / SECOND_MS * SECOND_MS);
}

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

/* Its deadline ends with the last canary's report, though the leader's next plan records that. */
static bool tally_awaits_promotion(const struct tally *tally)
{
    return tally->canaries_wanted > 0 && tally->canaries_healthy == tally->canaries_wanted;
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
            lines_add(writer, &writer->notes, "group %s cannot be placed: %s", group->name,
                      group->blocked_reason);
        if (!crew->progress->deadline_at_ms || writer->intent->paused.exists ||
            roster->deployment->state != DEPLOYMENT_RUNNING ||
            tally_awaits_promotion(&group->tally))
            continue;
        group->deadline_at_ms =
            crew->progress->deadline_at_ms + now_ms - intent_clock_ms(writer->intent, now_ms);
        if (!writer->deadline_at_ms || group->deadline_at_ms < writer->deadline_at_ms)
            writer->deadline_at_ms = group->deadline_at_ms;
    }
    writer->health->groups = groups;
    writer->health->n_groups = roster->n_crews;
}

/* ---- Problems ---- */

/* The task that failed for good, else the one that failed last. */
static const struct task_report *alloc_culprit(const struct alloc *alloc)
{
    const struct task_report *culprit = NULL;

    for (size_t i = 0; i < alloc->seen->n_tasks; i++) {
        const struct task_report *task = &alloc->seen->tasks[i];

        if (task->failed)
            return task;
        if (task->n_failures > 0 && (!culprit || task->exited_at_ms > culprit->exited_at_ms))
            culprit = task;
    }
    return culprit;
}

/* The task whose stderr is most likely to say more, or NULL. */
static const char *alloc_suspect(const struct alloc *alloc)
{
    const struct task_report *culprit = alloc_culprit(alloc);
    struct hindrance hindrance = alloc_hindrance(alloc);

    if (culprit && culprit->state != TASK_RUNNING && !culprit->completed)
        return culprit->name;
    if (hindrance.kind == HINDRANCE_PRESTART || hindrance_is_failure(hindrance))
        return hindrance.task || alloc->seen->n_tasks == 0 ? hindrance.task
                                                           : alloc->seen->tasks[0].name;
    return culprit ? culprit->name : NULL;
}

static void finding_add(struct writer *writer, const struct crew *crew, const struct slot *slot,
                        const struct alloc *alloc)
{
    const struct task_report *culprit = alloc_culprit(alloc);

    /* The roster's allocs are copies; problems point into the model. */
    alloc = model_alloc(writer->survey->model, alloc->want->id);
    for (size_t i = 0; !slot && i < writer->n_findings; i++)
        if (writer->findings[i].problem.alloc == alloc)
            return;
    *ARENA_PUSH(writer->arena, writer->findings, writer->n_findings) = (struct finding){
        {alloc, alloc_suspect(alloc), NULL},
        crew,
        slot,
        culprit ? culprit->exited_at_ms : alloc->want->created_at_ms,
        !slot || !slot->current || alloc_is_troubled(alloc),
    };
}

/* A check that has had no result yet is no news. */
static bool alloc_is_hindered(const struct alloc *alloc)
{
    struct hindrance hindrance = alloc_hindrance(alloc);

    return hindrance.kind == HINDRANCE_CHECK
               ? hindrance.check->note || hindrance_is_failure(hindrance)
               : hindrance.kind != HINDRANCE_NONE;
}

static void slot_find_problem(struct writer *writer, const struct crew *crew,
                              const struct slot *slot)
{
    const struct alloc *current = slot->current;

    if (current && (alloc_is_troubled(current) || alloc_is_hindered(current) ||
                    slot_condition(writer->roster, crew, slot) == SLOT_UNHEALTHY))
        finding_add(writer, crew, slot, current);
    else if (!current && slot_is_in_repair(slot))
        finding_add(writer, crew, slot, slot->last);
    else if (slot_is_in_repair(slot) && slot->last_failed)
        finding_add(writer, NULL, NULL, slot->last_failed);
}

/* After a failure, what caused it may be gone from the slots: stopped, or reverted. */
static void history_find_problems(struct writer *writer)
{
    const struct job *job = writer->roster->job;
    size_t n_found = 0;

    for (const struct alloc *alloc = job->allocs; alloc && n_found < HEALTH_PROBLEMS_MAX;
         alloc = alloc->job_next) {
        bool has_left = alloc_is_gone(alloc) || alloc->want->desire == DESIRE_STOP;

        if (!has_left || alloc->want->version != writer->intent->goal.version ||
            alloc->want->goal != writer->roster->deployment->goal ||
            alloc_count_failures(alloc) == 0)
            continue;
        finding_add(writer, NULL, NULL, alloc);
        n_found++;
    }
}

static const char *slot_outlook(const struct writer *writer, const struct finding *finding)
{
    const struct roster *roster = writer->roster;

    if (!finding->slot || writer->intent->paused.exists)
        return "";

    struct refill refill = slot_refill(roster, finding->crew, finding->slot);
    if (refill.at_ms == TIME_NEVER)
        return "; it is not tried again";
    if (refill.at_ms <= writer->survey->now_ms)
        return "; it is to be replaced";
    return arena_printf(writer->arena, "; next alloc in %s", time_until(writer, refill.at_ms));
}

static const char *live_trouble(const struct writer *writer, const struct alloc *alloc)
{
    const struct task_report *task = alloc_culprit(alloc);
    const char *hindrance = hindrance_phrase(writer->arena, alloc_hindrance(alloc));
    const char *overdue = alloc->want->is_late ? "; it missed its healthy_deadline after a restart"
                          : alloc->seen->overdue ? "; it missed its healthy_deadline"
                                                 : "";

    if (alloc_is_unknown(alloc))
        return arena_printf(writer->arena, "node %s is silent", alloc->want->node);
    if (alloc->seen->failure)
        return alloc->seen->failure;
    /* A hook that has completed since is not what is wrong now. */
    if (!task || !task->exit_note || (task->completed && (hindrance || *overdue)))
        return hindrance  ? arena_printf(writer->arena, "%s%s", hindrance, overdue)
               : *overdue ? overdue + strlen("; ")
                          : "it is not healthy";
    if (task->state == TASK_RESTARTING && alloc->want->desire == DESIRE_RUN)
        return arena_printf(writer->arena, "task %s %s; restart in %s%s", task->name,
                            task->exit_note, time_until(writer, task->restart_at_ms), overdue);
    return arena_printf(writer->arena, "%s%stask %s has failed %d time%s; last it %s%s",
                        hindrance ? hindrance : "", hindrance ? "; " : "", task->name,
                        task->n_failures, plural(task->n_failures), task->exit_note, overdue);
}

static const char *finding_line(const struct writer *writer, const struct finding *finding)
{
    const struct alloc *alloc = finding->problem.alloc;
    const char *name = arena_printf(
        writer->arena, "%s%s (%s, version %d)", alloc->want->is_canary ? "canary " : "",
        alloc_slot_name(writer->arena, alloc), alloc->short_id, alloc->want->version);

    if (alloc->seen->state == ALLOC_FAILED && alloc->seen->failure)
        return arena_printf(writer->arena, "%s failed: %s%s", name, alloc->seen->failure,
                            slot_outlook(writer, finding));
    if (alloc_was_taken_away(alloc))
        return arena_printf(writer->arena, "%s was stopped: %s", name, alloc->want->stop_note);
    if (alloc->want->desire == DESIRE_STOP) {
        const struct task_report *task = alloc_culprit(alloc);

        if (task)
            return arena_printf(writer->arena, "%s: task %s failed %d time%s before it was stopped",
                                name, task->name, task->n_failures, plural(task->n_failures));
    }
    return arena_printf(writer->arena, "%s: %s", name, live_trouble(writer, alloc));
}

static int finding_compare(const void *left, const void *right)
{
    const struct finding *a = left;
    const struct finding *b = right;

    if (a->is_trouble != b->is_trouble)
        return b->is_trouble - a->is_trouble;
    if (a->at_ms != b->at_ms)
        return a->at_ms < b->at_ms ? 1 : -1;
    return strcmp(a->problem.alloc->short_id, b->problem.alloc->short_id);
}

static void problems_describe(struct writer *writer)
{
    struct health *health = writer->health;
    const struct roster *roster = writer->roster;

    EACH_CREW (roster, crew)
        EACH_SLOT (crew, slot)
            if (slot->is_wanted)
                slot_find_problem(writer, crew, slot);
    if (roster->deployment->failure && !roster->is_batch)
        history_find_problems(writer);
    if (writer->n_findings == 0)
        return;

    qsort(writer->findings, writer->n_findings, sizeof *writer->findings, finding_compare);
    health->n_problems =
        writer->n_findings < HEALTH_PROBLEMS_MAX ? writer->n_findings : HEALTH_PROBLEMS_MAX;

    struct problem *problems = arena_alloc(writer->arena, health->n_problems, sizeof *problems);
    for (size_t i = 0; i < health->n_problems; i++) {
        problems[i] = writer->findings[i].problem;
        problems[i].line = finding_line(writer, &writer->findings[i]);
    }
    health->problems = problems;
    if (problems[0].task)
        hint(writer, "cat deployment/cause", "the last lines of stderr of what failed");
    hint(writer,
         arena_printf(writer->arena, "cat ../../allocs/%s/events", problems[0].alloc->short_id),
         "all that happened to that alloc");
}

/* ---- Why, and what to do ---- */

static void pause_describe(struct writer *writer)
{
    static const char *const effects[] = {
        [PAUSE_STOP] = "its allocs are stopped",
        [PAUSE_FREEZE] = "its processes are frozen where they were",
        [PAUSE_FINISH] = "what runs may finish, and nothing new starts",
    };
    const struct intent *intent = writer->intent;
    const struct job_spec *spec = writer->roster->spec;
    struct bytes reason = bytes_trim(intent->paused.text);
    int n_executing = writer->survey->n_executing;

    lines_add(writer, &writer->notes, "paused since %s: %s",
              instant_format(writer->arena, intent->paused_at_ms),
              spec ? effects[spec->on_pause] : "a spec will not start");
    if (reason.length > 0)
        lines_add(writer, &writer->notes, "reason: %s",
                  printable(writer->arena, reason, REASON_MAX_BYTES));
    if (n_executing > 0) {
        lines_add(writer, &writer->notes, "%d alloc%s may still be executing", n_executing,
                  plural(n_executing));
        hint(writer, "cat deployment/wait.paused", "returns once nothing executes");
    }
    hint(writer, "rm paused", "resume");
}

static void waiting_describe(struct writer *writer)
{
    const struct deployment *deployment = writer->roster->deployment;
    int aimed = writer->intent->goal.version;

    if (job_is_gated(writer->roster->job)) {
        lines_add(writer, &writer->notes, "version %d waits for %s", aimed,
                  deployment->awaited ? deployment->awaited : "its dependencies to be looked at");
        hint(writer, "cat ../../summary", "how the other jobs are doing");
    } else if (deployment->goal != writer->intent->goal.number) {
        lines_add(writer, &writer->notes, "version %d starts when the run of version %d has ended",
                  aimed, deployment->version);
        hint(writer, "echo supersede > ctl", "stop the older run instead");
    } else if (writer->survey->predecessor) {
        lines_add(writer, &writer->notes,
                  "version %d starts when the allocs of the removed job %s have stopped", aimed,
                  writer->intent->name);
    } else {
        lines_add(writer, &writer->notes, "version %d starts when the superseded run has stopped",
                  aimed);
    }
}

static void failure_describe(struct writer *writer)
{
    const struct deployment *deployment = writer->roster->deployment;
    int stable = deployment->stable_version;

    if (writer->roster->job->run)
        return;
    if (writer->roster->is_batch) {
        hint(writer, "echo retry > ctl", "go on from the slots that failed");
        return;
    }
    hint(writer, "echo retry > ctl", "roll this version out again");
    if (stable != VERSION_NONE && stable != deployment->version)
        hint(writer, arena_printf(writer->arena, "echo revert %d > ctl", stable),
             "go back to the last version that was healthy");
}

static void revert_describe(struct writer *writer)
{
    int newest = intent_newest(writer->intent)->number;

    lines_add(writer, &writer->notes, "spec holds version %d, but the job was reverted to %d%s",
              newest, writer->roster->deployment->version,
              writer->intent->goal.is_revert ? " by hand" : "");
    hint(writer, "cp FILE spec", "roll out a new version");
    if (!writer->intent->goal.is_revert)
        hint(writer, "echo retry > ctl",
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
        lines_add(writer, &writer->notes, "group %s starts its next slot in %s, after its stagger",
                  crew->spec->name, time_until(writer, next_at_ms));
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
            lines_add(writer, &writer->notes,
                      "an alloc of %s needs %" PRId64 " MHz and %" PRId64 " MB", crew->spec->name,
                      crew->spec->resources.cpu_mhz, crew->spec->resources.memory_mb);
        }
    }
    if (lacks_port && writer->health->total.canaries_wanted > 0 && !writer->roster->is_per_node)
        lines_add(
            writer, &writer->notes,
            "a canary runs beside the old allocs, so it needs a dynamic port or a further node");
    hint(writer, "cat ../../nodes/*/status", "each node's state, room and allocs");
    if (!lacks_room && !lacks_port)
        hint(writer, "cat ../../nodes/*/attributes", "what constraints are checked against");
}

static void progress_describe(struct writer *writer)
{
    const struct survey *survey = writer->survey;
    const struct tally *total = &writer->health->total;

    if (intent_is_held(writer->intent, survey->now_ms))
        lines_add(writer, &writer->notes,
                  "its starts are held for a moment after a resume or a copy");
    if (survey->n_reserved > 0)
        lines_add(
            writer, &writer->notes,
            "%d alloc%s will start when the processes that hold the slot or the room have gone",
            survey->n_reserved, plural(survey->n_reserved));
    if (survey->n_awaiting_restart > 0)
        lines_add(writer, &writer->notes, "a rolling restart has %d alloc%s to go",
                  survey->n_awaiting_restart, plural(survey->n_awaiting_restart));
    EACH_CREW (writer->roster, crew)
        if (writer->roster->is_batch && total->failed == 0)
            stagger_describe(writer, crew);
    if (writer->roster->is_batch && total->failed > 0)
        lines_add(writer, &writer->notes, "the run fails once its other allocs have ended");
}

static void drain_describe(struct writer *writer)
{
    int n_left = 0;

    for (const struct alloc *alloc = writer->roster->job->allocs; alloc; alloc = alloc->job_next)
        n_left += alloc_is_present(alloc) && alloc->want->desire != DESIRE_STOP &&
                  node_state(alloc->node) == NODE_DRAINING;
    if (n_left > 0 && writer->roster->spec->type == JOB_SERVICE)
        lines_add(writer, &writer->notes,
                  "%d alloc%s on a draining node will move as others get healthy, by migrate, or "
                  "stop at the drain's deadline",
                  n_left, plural(n_left));
}

static void refresh_describe(struct writer *writer)
{
    const struct survey *survey = writer->survey;

    if (survey->n_stale > 0)
        lines_add(writer, &writer->notes,
                  "%d alloc%s will restart for changed templates or secrets%s", survey->n_stale,
                  plural(survey->n_stale),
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
        break;
    case HEALTH_WAITING:
        waiting_describe(writer);
        break;
    case HEALTH_BLOCKED:
        blocked_describe(writer);
        break;
    case HEALTH_AWAITING_PROMOTION:
        hint(writer, "echo promote > ctl", "roll the version out");
        hint(writer, "echo fail > ctl", "give it up");
        break;
    case HEALTH_DEGRADED:
        if (roster_has_back_off(writer->roster))
            hint(writer, "echo retry > ctl", "try again now");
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
                        time_until(writer, writer->deadline_at_ms));
}

const char *outage_line(struct arena *arena, const struct outage *outage)
{
    return arena_printf(
        arena, "%s; writes fail and no alloc is placed%s", outage->cause,
        outage->is_behind ? "; this is the last recorded state, and tasks have changed since" : "");
}

void health_explain(struct health *health, const struct survey *survey)
{
    const struct job *job = survey->roster.job;
    struct writer writer = {survey->roster.arena, survey, &survey->roster, job->intent,
                            .health = health};

    if (survey->model->outage.cause)
        lines_add(&writer, &writer.notes, "%s", outage_line(writer.arena, &survey->model->outage));
    if (health->launches) {
        for (size_t i = 0; i < health->n_notes; i++)
            lines_add(&writer, &writer.notes, "%s", health->notes[i]);
        for (size_t i = 0; i < health->n_hints; i++)
            lines_add(&writer, &writer.hints, "%s", health->hints[i]);
    } else if (job_spec(job)) {
        if (survey->roster.deployment->failure)
            lines_add(&writer, &writer.notes, "%s", survey->roster.deployment->failure);
        groups_describe(&writer);
        problems_describe(&writer);
        drain_describe(&writer);
        refresh_describe(&writer);
        word_describe(&writer);
        health->headline = headline(&writer);
    } else {
        health->headline = "the job has no spec yet";
        hint(&writer, "cp FILE spec", "register a job file");
    }
    if (job->intent->paused.exists)
        pause_describe(&writer);
    if (job->refusal) {
        lines_add(&writer, &writer.notes,
                  "a write to %s by %s was refused at %s, and changed nothing", job->refusal->file,
                  job->refusal->author, instant_format(writer.arena, job->refusal->at_ms));
        hint(&writer, "cat error", "why it was refused");
    }
    health->notes = writer.notes.items;
    health->n_notes = writer.notes.count;
    health->hints = writer.hints.items;
    health->n_hints = writer.hints.count;
}
